// @ts-check
// Draws the header and the chosen view from the state, whenever that changes. It runs last.

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
let lastShown = '';

function isDark() {
	return stateOf('theme') ? stateOf('theme') === 'dark' : prefersDark.matches;
}

/** @param {string} id */
function field(id) {
	return /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));
}

/** The two times are buttons, and any measures are a list beside them. */
function showWeights() {
	const weight = chosenWeight();
	const measures = make('select', { id: 'measures', class: weight > ELAPSED ? 'chosen' : null, 'aria-label': 'Other measures' },
		make('option', { value: '', disabled: '' }, 'Measures'),
		...report.weights.slice(ELAPSED + 1).map(({ word, title }) => make('option', { value: word }, capitalised(title))));

	measures.value = weight > ELAPSED ? report.weights[weight].word : '';
	measures.onchange = () => go({ weight: measures.value });
	fill(byId('weights'), [
		...[CPU, ELAPSED].map(i => button(`weight-${report.weights[i].word}`, capitalised(report.weights[i].title),
			() => go({ weight: report.weights[i].word }), i === weight)),
		measures.length > 1 && measures,
	]);
}

/** @param {View} view */
function showHeader(view) {
	const { verdict, warnings } = report;
	const choices = { weights: 2, phase: report.phases.length, threads: report.groups.length, search: 2 };

	document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
	document.title = `${report.title}: ${view.title} - vsperf`;
	byId('theme').textContent = isDark() ? 'Light' : 'Dark';
	fill(byId('badges'), [
		verdict && link(toView('budget'), { class: `badge ${OUTCOMES[verdict.outcome].style}` }, OUTCOMES[verdict.outcome].words),
		warnings.length > 0 && link(toView('summary'), { class: 'badge worse' }, formatSome(warnings.length, 'warning')),
	]);
	fill(byId('tabs'), VIEWS.map(tab =>
		link(toView(tab.word), { id: `tab-${tab.word}`, 'aria-current': tab === chosenTab() ? 'page' : null }, tab.title)));
	showWeights();
	field('phase').value = `${chosenPhase()}`;
	field('threads').value = `${chosenGroup()}`;
	if (field('search').value !== stateOf('q'))
		field('search').value = stateOf('q');
	byId('controls').hidden = true;
	for (const [id, count] of Object.entries(choices)) {
		const isShown = count > 1 && view.controls.includes(id);

		(byId(id).closest('label') ?? byId(id)).hidden = !isShown;
		byId('controls').hidden &&= !isShown;
	}
}

/** A control keeps the focus. Within a view, it goes to the current row or frame. */
function showPage() {
	const view = shownView(), focused = document.activeElement;
	const wasInView = byId('view').contains(focused), isNew = view.word !== lastShown;

	showHeader(view);
	fill(byId('view'), view.show());
	document.body.style.setProperty('--header-height',
		getComputedStyle(document.body.children[0]).position === 'sticky' ? `${document.body.children[0].clientHeight}px` : '0');
	lastShown = view.word;
	if (isNew) {
		scrollTo(0, 0);
		byId('view').querySelector('[aria-selected]')?.scrollIntoView({ block: 'nearest' });
	}
	const same = focused?.id && focused.id !== 'view' ? document.getElementById(focused.id) : null;

	if (same && !same.closest('[hidden]'))
		same.focus({ preventScroll: true });
	else
		(wasInView && !isNew && currentItem() || byId('view')).focus({ preventScroll: true });
}

function start() {
	byId('title').textContent = report.title;
	fill(byId('phase'), report.phases.map(({ name, count, wall }, value) =>
		make('option', { value }, `${name} (${formatTime(wall)}${count > 1 ? `, ${formatCount(count)} times` : ''})`)));
	fill(byId('threads'), report.groups.map((name, value) => make('option', { value }, name)));
	byId('phase').onchange = () => go({ phase: Number(field('phase').value) || null });
	byId('threads').onchange = () => go({ threads: field('threads').value });
	byId('search').oninput = () => {
		// A search is one step in the history, however many letters it has.
		(stateOf('q') ? remember : go)({ q: field('search').value });
		showPage();
	};
	byId('theme').onclick = () => {
		remember({ theme: isDark() ? 'light' : 'dark' });
		showPage();
	};
	byId('help').onclick = () => /** @type {HTMLDialogElement} */ (byId('keys')).showModal();
	prefersDark.onchange = showPage;
	addEventListener('hashchange', showPage);
	addEventListener('keydown', takeKey);
	showPage();
}

start();

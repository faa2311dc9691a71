// @ts-check
// The keys that work in every view. page.html lists them for the reader.

/**
 * Such keys are the browser's, as Alt and Left is for going back.
 * @param {KeyboardEvent} event
 */
function hasModifier(event) {
	return event.ctrlKey || event.metaKey || event.altKey;
}

/** The row or the frame that the arrows move from. */
function currentItem() {
	return /** @type {HTMLElement | null} */ (byId('view').querySelector('[tabindex="0"], .printed a'));
}

/** @param {number} index */
function goToTab(index) {
	if (VIEWS[index])
		go(toView(VIEWS[index].word));
}

function stepOut() {
	const key = ['fn', 'q', 'zoom'].find(stateOf);

	if (key)
		go({ [key]: null });
}

function beginSearch() {
	if (byId('search').hidden)
		go(toView('functions'));
	/** @type {HTMLInputElement} */ (byId('search')).select();
}

/** @type {Record<string, () => void>} */
const KEY_ACTIONS = {
	'/': beginSearch,
	'?': () => byId('help').click(),
	'[': () => goToTab(VIEWS.indexOf(chosenTab()) - 1),
	']': () => goToTab(VIEWS.indexOf(chosenTab()) + 1),
	e: () => go({ weight: report.weights[chosenWeight() === CPU ? ELAPSED : CPU].word }),
	t: () => byId('theme').click(),
	Escape: stepOut,
};

/** @param {KeyboardEvent} event */
function takeKey(event) {
	const { key, target } = event;

	if (event.defaultPrevented || hasModifier(event) || byId('keys').hasAttribute('open') || target instanceof HTMLSelectElement)
		return;
	if (target === byId('search')) {
		if (!['Escape', 'Enter', 'ArrowDown'].includes(key))
			return;
		if (key === 'Escape' && stateOf('q'))
			go({ q: null });
		(/** @type {HTMLElement | null} */ (byId('view').querySelector('.match')) ?? currentItem() ?? byId('view')).focus();
	} else if (/^[1-9]$/.test(key)) {
		goToTab(Number(key) - 1);
	} else if (key in KEY_ACTIONS) {
		KEY_ACTIONS[key]();
	} else if (key === 'ArrowDown' && currentItem() && (target === document.body || target === byId('view'))) {
		currentItem()?.focus();
	} else {
		return;
	}
	event.preventDefault();
}

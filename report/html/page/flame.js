// @ts-check
// The flame graph, with its roots at the top. Only frames that are wide enough to see are drawn.

/**
 * @typedef {object} FlameStyle  what a kind of flame graph makes of a row; null stands for all rows
 * @property {(row: Row | null) => number} width
 * @property {(row: Row | null) => string} describe
 * @property {(row: Row, element: HTMLElement) => void} paint
 * @property {string} hint
 *
 * @typedef {{row: Row | null, level: number, left: number, width: number, isAbove?: boolean}} Box
 */

const FRAME_PIXELS = 20, LEAST_FRAME_WIDTH = 0.001, LEAST_NAMED_WIDTH = 0.018;

/**
 * In pre-order, with places as fractions of the graph's width.
 * @param {Row[]} roots
 * @param {Row | null} zoomed
 * @param {FlameStyle} style
 */
function layOutFlame(roots, zoomed, style) {
	const whole = style.width(zoomed), above = [null, ...lineageOf(zoomed)].slice(0, -1);
	/** @type {Box[]} */
	const boxes = above.map((row, level) => ({ row, level, left: 0, width: 1, isAbove: true }));
	/** @type {Box[]} */
	const pending = [{ row: zoomed, level: above.length, left: 0, width: 1 }];

	for (let box; (box = pending.pop());) {
		const children = [...(box.row ? box.row.children : roots)].sort((a, b) => style.width(b) - style.width(a));
		const below = [];
		let left = box.left;

		boxes.push(box);
		for (const row of children) {
			const width = style.width(row) / whole;

			if (width >= LEAST_FRAME_WIDTH)
				below.push({ row, level: box.level + 1, left, width });
			left += width;
		}
		pending.push(...below.reverse());
	}
	return boxes;
}

/**
 * The box that an arrow key leads to.
 * @param {Box[]} boxes
 * @param {number} index
 * @param {string} key
 */
function boxBeside(boxes, index, key) {
	const { level } = boxes[index], step = key === 'ArrowRight' ? 1 : -1;

	if (key === 'ArrowDown')
		return boxes[index + 1]?.level > level ? index + 1 : index;
	for (let i = index + step; boxes[i]; i += step)
		if (boxes[i].level === (key === 'ArrowUp' ? level - 1 : level))
			return i;
	return index;
}

/**
 * @param {Box} box
 * @param {FlameStyle} style
 * @param {((frame: number) => boolean) | null} matches
 */
function boxElement({ row, level, left, width, isAbove }, style, matches) {
	const name = row ? briefName(row.frame) : 'all';
	const element = make('div', {
		class: 'frame', role: 'button', tabindex: -1, 'aria-label': name,
		style: `left:${100 * left}%;width:${100 * width}%;top:${level * FRAME_PIXELS}px`,
	}, width >= LEAST_NAMED_WIDTH && name);

	if (row)
		style.paint(row, element);
	else
		element.classList.add('group');
	element.classList.toggle('above', !!isAbove);
	element.classList.toggle('match', !!row && !!matches?.(row.frame));
	return element;
}

/** @param {Row | null} row */
function isFunction(row) {
	return !!row && !['group', 'inlined'].includes(report.frames[row.frame].kind ?? '');
}

/**
 * @param {Row[]} roots
 * @param {FlameStyle} style
 * @returns {Content[]}
 */
function flameGraph(roots, style) {
	let zoomed = rowAt(roots, stateOf('zoom'));

	while (zoomed && !style.width(zoomed))
		zoomed = zoomed.parent;
	if (!style.width(zoomed))
		return [remark('There is none of that here.')];
	const boxes = layOutFlame(roots, zoomed, style), matches = searchTest();
	const elements = boxes.map(box => boxElement(box, style, matches));
	const levels = boxes.reduce((most, box) => Math.max(most, box.level + 1), 0);
	const graph = make('div', { class: 'flame', style: `height:${levels * FRAME_PIXELS}px` });
	const readout = make('div', { class: 'readout', 'aria-live': 'polite' });
	const indexOf = (/** @type {Event} */ event) => elements.findIndex(element => element === event.target);
	const describe = (/** @type {Row | null} */ row) => fill(readout, [
		make('b', {}, row ? report.frames[row.frame].name : 'all'), make('span', {}, style.describe(row)),
		row && make('span', { class: 'faint' }, placeOf(row.frame)),
		row && isFunction(row) && link({ fn: row.frame }, { tabindex: -1 }, 'Callers and callees'),
	]);
	const describeTarget = (/** @type {Event} */ event) => indexOf(event) >= 0 && describe(boxes[indexOf(event)].row);
	const current = elements[boxes.findIndex(box => !box.isAbove)];

	fill(graph, elements);
	describe(zoomed);
	current.tabIndex = 0;
	graph.onmouseover = describeTarget;
	graph.onmouseleave = () => describe(zoomed);
	graph.addEventListener('focusin', describeTarget);
	graph.onclick = event => indexOf(event) >= 0 && go({ zoom: pathOf(boxes[indexOf(event)].row) });
	graph.onkeydown = event => {
		const index = indexOf(event), row = boxes[index].row;

		if (hasModifier(event))
			return;
		if (event.key.startsWith('Arrow'))
			elements[boxBeside(boxes, index, event.key)].focus();
		else if (event.key === 'Enter' || event.key === ' ')
			go({ zoom: pathOf(row) });
		else if (event.key === 'f' && row && isFunction(row))
			go({ fn: row.frame });
		else
			return;
		event.preventDefault();
	};
	return [readout, graph, remark(style.hint, ' Click a frame to zoom in, and one above it to zoom out.')];
}

/**
 * One name has one colour, in every graph.
 * @param {Row} row
 * @param {HTMLElement} element
 */
function paintByName(row, element) {
	const { name, kind } = report.frames[row.frame];
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 65521;
	element.style.setProperty('--hue', `${12 + hash % 34}`);
	if (kind)
		element.classList.add(kind);
}

/** @param {Scope} scope */
function flameView(scope) {
	const weight = chosenWeight(), whole = scope.totals[weight], listing = chosenTree(scope);
	const { title, unit } = report.weights[weight];
	const width = (/** @type {Row | null} */ row) => row ? valueIn(row, weight, TOTAL) ?? 0 : whole;
	const describe = (/** @type {Row | null} */ row) => !row ? formatAmount(whole, unit) :
		`${formatValue(row, weight, TOTAL)} (${formatShare(width(row), whole)}), ` +
		`own ${formatValue(row, weight, OWN)}` +
		(formatCalls(row) && `, ${formatCalls(row)} ${row.calls === 1 ? 'call' : 'calls'}`);
	const colours = legend([['hsl(28 var(--frame-tone))', 'the program'], ['hsl(208 var(--system-tone))', 'the system']]);

	return [panel(`Flame graph: ${title}`, [colours, foldButton()],
		...flameGraph(rootsOf(listing), { width, describe, paint: paintByName, hint: 'Callers are above their callees.' }),
		leftOut(listing, 'call paths', '/tree'))];
}

// @ts-check
// The top-down and bottom-up trees, as tables whose rows fold.

const INDENT_PIXELS = 14, MOST_INDENTS = 36, OPEN_SHARE = 0.1, MOST_OPENED = 30, MOST_MATCHES = 30;

/** @param {Scope} scope */
function chosenTree(scope) {
	return foldsRecursion() ? foldedTree() : scope.tree;
}

function foldButton() {
	const isFolded = foldsRecursion();

	return button('fold', 'Fold recursion', () => go({ fold: isFolded ? 0 : 1 }), isFolded);
}

/**
 * The rows that start unfolded: the heavy ones, and those above the selection and the best matches.
 * @param {Row[]} rows
 * @param {Row | null} selected
 * @param {(row: Row) => number} shareOf
 * @param {number} openLevels
 */
function rowsToOpen(rows, selected, shareOf, openLevels) {
	const matches = searchTest();
	const heaviest = (/** @type {Row[]} */ some, /** @type {number} */ count) =>
		some.sort((a, b) => shareOf(b) - shareOf(a)).slice(0, count);
	const opened = new Set(heaviest(rows.filter(row =>
		!row.level || (!matches && row.level < openLevels && shareOf(row) >= OPEN_SHARE)), MOST_OPENED));
	const targets = matches ? heaviest(rows.filter(row => matches(row.frame)), MOST_MATCHES) : [];

	for (const row of rows)
		if (row.isOpen)
			opened.add(row);
		else if (row.isOpen === false)
			opened.delete(row);
	for (const target of [selected, ...targets])
		lineageOf(target?.parent ?? null).forEach(row => opened.add(row));
	return opened;
}

/** @param {Row} row */
function treeName(row) {
	const indent = Math.min(row.level, MOST_INDENTS) * INDENT_PIXELS;

	return make('span', { style: `padding-left:${indent}px` }, make('span', { class: 'twist' }),
		row.level > MOST_INDENTS && make('span', { class: 'faint' }, `[${row.level}] `), nameOf(row.frame),
		!!(row.flags & FLAG.cut) && make('span', { class: 'faint', title: 'Some rows below this one are left out' }, ' …'));
}

/**
 * @param {Listing<PackedRow>} listing
 * @param {Column<Row>[]} figures
 * @param {string} usualSort
 * @param {Scope} scope
 * @param {number} openLevels how many levels may start unfolded
 */
function treeTable(listing, figures, usualSort, scope, openLevels) {
	const rows = rowsOf(listing), roots = rootsOf(listing), weight = chosenWeight(), matches = searchTest();
	const columns = [...knownColumns(figures, rows), { ...NAME_COLUMN, show: treeName }, PLACE_COLUMN];
	const order = chosenOrder(columns, usualSort), selected = rowAt(roots, stateOf('at')), body = tableBody();
	const opened = rowsToOpen(rows, selected, row => (valueIn(row, weight, TOTAL) ?? 0) / (scope.totals[weight] || 1), openLevels);
	/** @type {Map<Element | null, Row>} */
	const rowOfLine = new Map();
	/** @type {Map<Row | null, HTMLElement>} */
	const lineOfRow = new Map();

	/** @param {Row[]} tops */
	function linesFrom(tops) {
		const inReverse = (/** @type {Row[]} */ some) => [...some].sort(order.compare).reverse();
		const pending = inReverse(tops), lines = [];

		for (let row; (row = pending.pop());) {
			const line = tableRow(columns, row);

			line.setAttribute('aria-level', `${row.level + 1}`);
			line.classList.toggle('match', !!matches?.(row.frame));
			if (row.children.length)
				line.setAttribute('aria-expanded', `${opened.has(row)}`);
			if (opened.has(row))
				pending.push(...inReverse(row.children));
			rowOfLine.set(line, row);
			lineOfRow.set(row, line);
			lines.push(line);
		}
		return lines;
	}

	/**
	 * @param {Element} line
	 * @param {Row} row
	 */
	function toggle(line, row) {
		if (!row.children.length)
			return;
		row.isOpen = !opened.delete(row);
		line.setAttribute('aria-expanded', `${row.isOpen}`);
		while ((rowOfLine.get(line.nextElementSibling)?.level ?? 0) > row.level)
			line.nextElementSibling?.remove();
		if (row.isOpen) {
			opened.add(row);
			line.after(...linesFrom(row.children));
		}
	}

	/**
	 * @template {Event} E
	 * @param {(line: Element, row: Row, event: E) => void} action
	 */
	const onRow = action => (/** @type {E} */ event) => {
		const line = /** @type {Element} */ (event.target).closest('tr'), row = rowOfLine.get(line);

		if (line && row)
			action(line, row, event);
	};

	if (!rows.length)
		return remark('There are none.');
	body.onclick = onRow(toggle);
	body.addEventListener('focusin', onRow((line, row) => {
		body.querySelector('[aria-selected]')?.removeAttribute('aria-selected');
		line.setAttribute('aria-selected', 'true');
		remember({ at: pathOf(row) });
	}));
	body.addEventListener('keydown', onRow((line, row, /** @type {KeyboardEvent} */ event) => {
		const opens = event.key === 'ArrowRight';

		if (hasModifier(event) || !(opens || event.key === 'ArrowLeft'))
			return;
		event.preventDefault();
		if (row.children.length && opened.has(row) !== opens)
			toggle(line, row);
		else
			lineOfRow.get(opens ? [...row.children].sort(order.compare)[0] : row.parent)?.focus();
	}));
	fill(body, linesFrom(roots));
	lineOfRow.get(selected)?.setAttribute('aria-selected', 'true');
	(lineOfRow.get(selected) ?? body.rows[0]).tabIndex = 0;
	return make('div', { class: 'scroller' }, make('table', { role: 'treegrid' }, tableHead(columns, order), body));
}

/** @param {Scope} scope */
function topDownView(scope) {
	const weight = chosenWeight(), listing = chosenTree(scope);
	const figures = [...valueColumns('Total', weight, TOTAL, scope), valueColumns('Own', weight, OWN, scope)[0], CALLS_COLUMN];

	return [panel(`Top-down: ${report.weights[weight].title}`, [foldButton()],
		treeTable(listing, figures, 'total', scope, Infinity), roughRemark(rowsOf(listing)),
		leftOut(listing, 'call paths', '/tree'))];
}

/** @param {Scope} scope */
function bottomUpView(scope) {
	const weight = chosenWeight(), { tree, isCut } = bottomUpTree(weight);

	return [panel(`Bottom-up: ${report.weights[weight].title}`, [],
		treeTable(tree, [...valueColumns('Own', weight, TOTAL, scope), CALLS_COLUMN], 'own', scope, 2),
		remark('Under each function are its callers, each with the part of that function\'s own figure that came through it.'),
		roughRemark(rowsOf(tree)),
		(isCut || tree.all > tree.rows.length) && remark('Some callers of the rows with … are left out; vsperfreport /bottomup has them.'))];
}

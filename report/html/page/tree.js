// @ts-check
// The top-down and bottom-up trees, as tables whose rows fold.

const INDENT_PIXELS = 14, MOST_INDENTS = 36;
const OPEN_SHARE = 0.1, SMALL_SHARE = 0.005, MOST_OPENED = 30, MOST_MATCHES = 30;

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

/**
 * @param {number} level
 * @param {Content[]} contents
 */
function indented(level, ...contents) {
	return make('span', { style: `padding-left:${Math.min(level, MOST_INDENTS) * INDENT_PIXELS}px` }, make('span', { class: 'twist' }),
		level > MOST_INDENTS && make('span', { class: 'faint' }, `[${level}] `), ...contents);
}

/** @param {Row} row */
function treeName(row) {
	return indented(row.level, nameOf(row.frame),
		!!(row.flags & FLAG.cut) && make('span', { class: 'faint', title: 'Some rows below this one are left out' }, ' …'));
}

/** The lines of a tree that are on the screen. Only those exist as elements. */
class TreeBody {
	/**
	 * @param {Column<Row>[]} columns
	 * @param {(a: Row, b: Row) => number} compare
	 * @param {Set<Row>} opened
	 * @param {(row: Row) => boolean} isSmall such rows share a line, unless the reader unfolds their parent
	 */
	constructor(columns, compare, opened, isSmall) {
		this.columns = columns;
		this.compare = compare;
		this.opened = opened;
		this.isSmall = isSmall;
		this.matches = searchTest();
		/** @type {Map<Element, Row | Row[]>} a row, or the small rows that a line stands for */
		this.items = new Map();
		/** @type {Map<Row | null, HTMLElement>} */
		this.lines = new Map();
		this.element = tableBody();
		this.element.onclick = event => this.toggle(lineOf(event));
		this.element.addEventListener('focusin', event => this.select(lineOf(event)));
		this.element.addEventListener('keydown', event => this.takeKey(event));
	}

	/**
	 * @param {Row} row
	 * @returns {(Row | Row[])[]}
	 */
	itemsBelow(row) {
		const children = [...row.children].sort(this.compare);
		const small = row.isOpen ? [] : children.filter(this.isSmall);

		return small.length > 1 ? [...children.filter(child => !this.isSmall(child)), small] : children;
	}

	/** @param {Row[]} rows */
	lineOfSmallRows(rows) {
		const line = tableRow(this.columns.map(column => ({ ...column, show: () => column.style === 'wide' &&
			indented(rows[0].level, make('span', { class: 'faint' }, `${formatCount(rows.length)} smaller`)) })), rows[0]);

		line.setAttribute('aria-expanded', 'false');
		line.setAttribute('aria-level', `${rows[0].level + 1}`);
		return line;
	}

	/** @param {Row} row */
	lineOfRow(row) {
		const line = tableRow(this.columns, row);

		line.setAttribute('aria-level', `${row.level + 1}`);
		line.classList.toggle('match', !!this.matches?.(row.frame));
		if (row.children.length)
			line.setAttribute('aria-expanded', `${this.opened.has(row)}`);
		this.lines.set(row, line);
		return line;
	}

	/** @param {(Row | Row[])[]} items */
	linesFrom(items) {
		const pending = [...items].reverse(), lines = document.createDocumentFragment();

		for (let item; (item = pending.pop());) {
			this.items.set(lines.appendChild(Array.isArray(item) ? this.lineOfSmallRows(item) : this.lineOfRow(item)), item);
			if (!Array.isArray(item) && this.opened.has(item))
				pending.push(...this.itemsBelow(item).reverse());
		}
		return lines;
	}

	/** @param {Element} line */
	toggle(line) {
		const item = this.items.get(line), levelOf = (/** @type {Element | null} */ other) => Number(other?.getAttribute('aria-level'));

		if (Array.isArray(item)) {
			line.after(this.linesFrom(item));
			this.lines.get(item[0])?.focus();
			line.remove();
		} else if (item?.children.length) {
			item.isOpen = !this.opened.delete(item);
			line.setAttribute('aria-expanded', `${item.isOpen}`);
			while (levelOf(line.nextElementSibling) > levelOf(line))
				line.nextElementSibling?.remove();
			if (item.isOpen) {
				this.opened.add(item);
				line.after(this.linesFrom(this.itemsBelow(item)));
			}
		}
	}

	/** @param {Element} line */
	select(line) {
		const item = this.items.get(line);

		this.element.querySelector('[aria-selected]')?.removeAttribute('aria-selected');
		line.setAttribute('aria-selected', 'true');
		if (item && !Array.isArray(item))
			remember({ at: pathOf(item) });
	}

	/** @param {KeyboardEvent} event */
	takeKey(event) {
		const line = lineOf(event), item = this.items.get(line) ?? [], isOpen = line.getAttribute('aria-expanded');
		const opens = event.key === 'ArrowRight' || (event.key === 'Enter' && Array.isArray(item));

		if (hasModifier(event) || !(opens || event.key === 'ArrowLeft'))
			return;
		event.preventDefault();
		if (isOpen === `${!opens}`)
			this.toggle(line);
		else if (!opens)
			this.lines.get((Array.isArray(item) ? item[0] : item).parent)?.focus();
		else if (isOpen)
			/** @type {HTMLElement} */ (line.nextElementSibling).focus();
	}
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
	const order = chosenOrder(columns, usualSort), selected = rowAt(roots, stateOf('at'));
	const shareOf = (/** @type {Row} */ row) => (valueIn(row, weight, TOTAL) ?? 0) / (scope.totals[weight] || 1);
	const opened = rowsToOpen(rows, selected, shareOf, openLevels);
	const body = new TreeBody(columns, order.compare, opened, row =>
		order.isUsual && shareOf(row) < SMALL_SHARE && row !== selected && !opened.has(row) && !matches?.(row.frame));

	if (!rows.length)
		return remark('There are none.');
	body.element.append(body.linesFrom(roots.sort(order.compare)));
	body.lines.get(selected)?.setAttribute('aria-selected', 'true');
	(body.lines.get(selected) ?? body.element.rows[0]).tabIndex = 0;
	return make('div', { class: 'scroller' }, make('table', { role: 'treegrid' }, tableHead(columns, order), body.element));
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

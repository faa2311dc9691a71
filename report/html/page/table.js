// @ts-check
// Tables that sort by any column and work by keyboard, and the columns that several views have.

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: T) => Content} show
 * @property {(item: T) => Figure | string} [key]  what it sorts by
 * @property {'wide' | 'words'} [style]  of text; a wide column takes the room that is left
 */

const ROWS_AT_ONCE = 200;

/** @param {{title: string}} column */
function sortWord(column) {
	return column.title.toLowerCase().replace(/ /g, '-');
}

/**
 * The order that the address asks for: largest first and names from A, or after a minus, reversed.
 * @template T
 * @param {Column<T>[]} columns
 * @param {string} usual the sort word to fall back on
 */
function chosenOrder(columns, usual) {
	const find = (/** @type {string} */ word) => columns.find(column => column.key && sortWord(column) === word);
	const asked = find(stateOf('sort').replace(/^-/, ''));
	const column = asked ?? find(usual), sign = asked && stateOf('sort')[0] === '-' ? -1 : 1;
	const key = column?.key ?? (() => 0);
	const compare = (/** @type {T} */ left, /** @type {T} */ right) => {
		const a = key(left), b = key(right);

		if (a === null || b === null)
			return Number(a === null) - Number(b === null);
		return sign * (typeof a === 'number' ? Number(b) - a : Number(a > b) - Number(a < b));
	};

	return { column, sign, compare, isUsual: column === find(usual) && sign === 1 };
}

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {{column: Column<T> | undefined, sign: number} | null} order null if it cannot be changed
 */
function tableHead(columns, order) {
	return make('thead', {}, make('tr', {}, ...columns.map(column => {
		const isSorted = order?.column === column, word = sortWord(column);
		const direction = (order?.sign === 1) === !column.style ? 'descending' : 'ascending';
		const sort = () => go({ sort: isSorted && order?.sign === 1 ? `-${word}` : word });

		return make('th', { class: column.style, scope: 'col', 'aria-sort': isSorted ? direction : null },
			order && column.key ? button(`sort-${word}`, column.title, sort) : column.title);
	})));
}

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T} item
 */
function tableRow(columns, item) {
	return make('tr', { tabindex: -1 }, ...columns.map(column => make('td', { class: column.style }, column.show(item))));
}

/**
 * @param {Event} event within a table's body
 */
function lineOf(event) {
	return /** @type {HTMLTableRowElement} */ (/** @type {Element} */ (event.target).closest('tr'));
}

/** A table's body, which is one stop for the Tab key. The arrows move within it. */
function tableBody() {
	const body = make('tbody');

	body.addEventListener('focusin', event => {
		body.querySelector('tr[tabindex="0"]')?.setAttribute('tabindex', '-1');
		lineOf(event).tabIndex = 0;
	});
	body.addEventListener('keydown', event => {
		const row = lineOf(event);
		/** @type {Record<string, number>} */
		const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };

		if (hasModifier(event))
			return;
		if (event.key === 'Enter')
			row.querySelector('a')?.click();
		else if (event.key in steps)
			body.rows[Math.max(0, Math.min(body.rows.length - 1, row.sectionRowIndex + steps[event.key]))].focus();
		else
			return;
		event.preventDefault();
	});
	return body;
}

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {string} [usualSort] without one, the items keep their order
 */
function table(columns, items, usualSort) {
	const order = usualSort ? chosenOrder(columns, usualSort) : null;
	const sorted = order ? [...items].sort(order.compare) : items;
	const body = tableBody(), more = make('button', { class: 'more' });
	const addRows = () => {
		const first = body.rows.length;

		body.append(...sorted.slice(first, first + ROWS_AT_ONCE).map(item => tableRow(columns, item)));
		more.textContent = `Show more (${formatCount(sorted.length - body.rows.length)} to go)`;
		more.hidden = body.rows.length === sorted.length;
		return body.rows[first];
	};

	if (!items.length)
		return remark('There are none.');
	addRows().tabIndex = 0;
	more.onclick = () => addRows().focus();
	return make('div', { class: 'scroller' }, make('table', {}, tableHead(columns, order), body), more);
}

/**
 * Those columns of figures in which some row has one.
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} items
 */
function knownColumns(columns, items) {
	return columns.filter(({ key }) => !key || items.some(item => key(item) !== null));
}

/** @type {Column<{frame: number}>} */
const NAME_COLUMN = { title: 'Function', style: 'wide', show: row => nameOf(row.frame), key: row => briefName(row.frame).toLowerCase() };

/** @type {Column<{frame: number}>} */
const PLACE_COLUMN = { title: 'Where', style: 'words', show: row => placeOf(row.frame), key: row => placeOf(row.frame) };

/** @type {Column<Row>} */
const CALLS_COLUMN = { title: 'Calls', show: formatCalls, key: row => row.calls };

/**
 * A column for the process, if the rows are of several.
 * @param {{owner: number}[]} rows
 * @returns {Column<{owner: number}>[]}
 */
function ownerColumns(rows) {
	const name = (/** @type {{owner: number}} */ row) => briefName(row.owner);

	return rows.some(row => row.owner !== rows[0].owner) ? [{ title: 'Process', style: 'words', show: name, key: name }] : [];
}

/**
 * A figure, and its share of the whole.
 * @param {string} title
 * @param {number} weight
 * @param {number} side
 * @param {Scope} scope
 * @returns {Column<Row>[]}
 */
function valueColumns(title, weight, side, scope) {
	return [
		{ title, show: row => formatValue(row, weight, side), key: row => valueIn(row, weight, side) },
		{ title: `${title} %`, show: row => shareBar(valueIn(row, weight, side), scope.totals[weight]) },
	];
}

/**
 * Explains the ~, if a row has one.
 * @param {Row[]} rows
 */
function roughRemark(rows) {
	const weight = chosenWeight();

	return rows.some(row => isRough(row, weight, TOTAL) || isRough(row, weight, OWN)) &&
		remark(`A time with ~ ${report.roughness}.`);
}

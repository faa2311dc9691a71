// @ts-check
// What changed since the baseline: a differential flame graph, and the functions by their change.
// A compared row's "more" has its earlier calls, how unsure its total and own times are on both
// sides together, and then its earlier values.

/**
 * @param {Row} row
 * @param {number} weight
 * @param {number} side
 */
function valueBefore(row, weight, side) {
	return row.more[3 + 2 * weight + side] ?? null;
}

/**
 * @param {Figure} now
 * @param {Figure} before
 */
function difference(now, before) {
	return now === null || before === null ? null : now - before;
}

/**
 * @param {Row} row
 * @param {number} weight
 * @param {number} side
 */
function changeIn(row, weight, side) {
	return difference(valueIn(row, weight, side), valueBefore(row, weight, side));
}

/**
 * A change in time that is within its uncertainty is neither.
 * @param {Row} row
 * @param {number} weight
 * @param {number} side
 */
function judgeChange(row, weight, side) {
	const change = changeIn(row, weight, side) ?? 0;

	if (!change || (weight <= ELAPSED && Math.abs(change) < (row.more[1 + side] ?? 0)))
		return '';
	return change > 0 ? 'worse' : 'better';
}

/**
 * As in "+3.00 ms (+50.0%)".
 * @param {Figure} now
 * @param {Figure} before
 * @param {Unit} unit
 */
function describeChange(now, before, unit) {
	if (now === null || before === null)
		return '';
	return formatChange(now - before, unit) +
		(before && now !== before ? ` (${now > before ? '+' : '−'}${formatShare(Math.abs(now - before), before)})` : '');
}

/**
 * @param {Changes} changes
 * @param {number} weight
 */
function changesFlame(changes, weight) {
	const { title, unit } = report.weights[weight], isByOld = stateOf('widths') === 'old';
	const now = (/** @type {Row | null} */ row) => (row ? valueIn(row, weight, TOTAL) : changes.totals[weight]) ?? 0;
	const before = (/** @type {Row | null} */ row) => (row ? valueBefore(row, weight, TOTAL) : changes.totalsBefore[weight]) ?? 0;
	/** @type {FlameStyle} */
	const style = {
		width: isByOld ? before : now,
		describe: row => `${formatAmount(before(row), unit)} → ${formatAmount(now(row), unit)}, ${describeChange(now(row), before(row), unit)}` +
			(row && now(row) !== before(row) && !judgeChange(row, weight, TOTAL) ? ', which is within its uncertainty' : ''),
		paint(row, element) {
			const size = Math.abs(now(row) - before(row)) / Math.max(now(row), before(row));
			const strongest = judgeChange(row, weight, TOTAL) ? 75 : 35;

			element.classList.add('changed');
			element.style.setProperty('--tint', now(row) > before(row) ? '#e5484d' : 'var(--cooler)');
			element.style.setProperty('--strength', `${Math.round(strongest * Math.min(1, 2 * size))}%`);
		},
		hint: `The stronger the colour, the more a frame's total has changed; an uncertain change stays pale. ${isByOld ?
			'New frames show only in the new widths.' : 'Frames that are gone show only in the old widths.'}`,
	};

	return panel(`Since ${changes.before}: ${title}`, [
		legend([['#e5484d', 'more'], ['var(--cooler)', 'less']]),
		make('span', { class: 'switch' }, button('by-new', 'New widths', () => go({ widths: null }), !isByOld),
			button('by-old', 'Old widths', () => go({ widths: 'old' }), isByOld)),
	], ...flameGraph(rootsOf(changes.tree), style), leftOut(changes.tree, 'call paths', '/diff /difftable:calltree'));
}

/**
 * @param {Changes} changes
 * @param {number} weight
 */
function changesTable(changes, weight) {
	const { unit } = report.weights[weight], rows = rowsOf(changes.functions);
	const size = (/** @type {Figure} */ change) => change === null ? null : Math.abs(change);
	const callsChange = (/** @type {Row} */ row) => difference(row.calls, row.more[0]);
	/** @type {(title: string, side: number) => Column<Row>} */
	const changeColumn = (title, side) => ({
		title, key: row => size(changeIn(row, weight, side)),
		show: row => make('span', { class: judgeChange(row, weight, side) },
			describeChange(valueIn(row, weight, side), valueBefore(row, weight, side), unit)),
	});
	/** @type {Column<Row>[]} */
	const columns = [
		{ ...NAME_COLUMN, show: row => make('span', {}, row.flags & FLAG.gone ? briefName(row.frame) : nameOf(row.frame),
			make('span', { class: 'faint' }, row.flags & FLAG.gone ? ' (gone)' : row.flags & FLAG.added ? ' (new)' : '')) },
		changeColumn('Own change', OWN),
		{ title: 'Own before', show: row => formatAmount(valueBefore(row, weight, OWN), unit), key: row => valueBefore(row, weight, OWN) },
		{ title: 'Own now', show: row => formatValue(row, weight, OWN), key: row => valueIn(row, weight, OWN) },
		changeColumn('Total change', TOTAL),
		{ title: 'Calls change', show: row => describeChange(row.calls, row.more[0], 'count'), key: row => size(callsChange(row)) },
		PLACE_COLUMN, ...ownerColumns(rows),
	];

	return panel('Functions', [], table(knownColumns(columns, rows), rows.filter(isSearchedFor), 'own-change'),
		leftOut(changes.functions, 'functions', '/diff'));
}

/** @param {Changes} changes */
function changesView(changes) {
	const weight = chosenWeight();

	if (changes.totalsBefore[weight] === null)
		return [note(`${changes.before} has no ${report.weights[weight].title} to compare with.`)];
	return [changesFlame(changes, weight), changesTable(changes, weight)];
}

// @ts-check
// Numbers and names as text, in the forms that vsperfreport prints.

const SCALES = { ns: ['ns', 'µs', 'ms', 's'], bytes: ['bytes', 'kB', 'MB', 'GB'] };

/**
 * Three significant digits and a unit, or a whole count. An unknown figure is empty.
 * @param {Figure} amount
 * @param {Unit} unit
 */
function formatAmount(amount, unit) {
	if (amount === null)
		return '';
	if (unit === 'count' || !amount)
		return `${amount}`.replace(/\B(?=(\d{3})+$)/g, ',');
	let value = amount, scale = 0;

	for (; value >= 999.5 && scale < 3; scale++)
		value /= 1000;
	return `${value.toFixed(!scale || value >= 99.95 ? 0 : value < 9.995 ? 2 : 1)} ${SCALES[unit][scale]}`;
}

/** @param {Figure} ns */
function formatTime(ns) {
	return formatAmount(ns, 'ns');
}

/** @param {Figure} count */
function formatCount(count) {
	return formatAmount(count, 'count');
}

/**
 * @param {number} count
 * @param {string} one
 */
function formatSome(count, one, many = `${one}s`) {
	return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	return `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
}

/**
 * @param {number} change
 * @param {Unit} unit
 */
function formatChange(change, unit) {
	return (change > 0 ? '+' : change < 0 ? '−' : '') + formatAmount(Math.abs(change), unit);
}

/**
 * A row's figure, after a ~ if it is a time that is below its uncertainty.
 * @param {Row} row
 * @param {number} weight
 * @param {number} side
 */
function formatValue(row, weight, side) {
	return (isRough(row, weight, side) ? '~' : '') + formatAmount(valueIn(row, weight, side), report.weights[weight].unit);
}

/** @param {Row} row */
function formatCalls(row) {
	if (report.frames[row.frame].kind === 'group' || row.calls === null)
		return '';
	return (row.flags & FLAG.partial ? '>' : '') + formatCount(row.calls);
}

/** @param {number} frame */
function briefName(frame) {
	const { name, brief, kind } = report.frames[frame];

	return (brief || name || '(no name)') + (kind === 'inlined' ? ' (inlined)' : '');
}

/** @param {string} path */
function baseName(path) {
	return path.slice(path.lastIndexOf('/') + 1);
}

/**
 * As in "db.c:20", or else the module.
 * @param {number} frame
 */
function placeOf(frame) {
	const { file, line, module } = report.frames[frame];

	return file ? baseName(file) + (line ? `:${line}` : '') : module ?? '';
}

/** @param {string} text */
function capitalised(text) {
	return text.charAt(0).toUpperCase() + text.slice(1);
}

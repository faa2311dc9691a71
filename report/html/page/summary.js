// @ts-check
// The view that the page opens on, and the verdict of a budget.

const SUMMARY_ROWS = 10;
const OUTCOMES = {
	passed: { words: 'Budget met', style: 'better' },
	noisy: { words: 'Budget: too noisy to tell', style: 'cool' },
	failed: { words: 'Budget not met', style: 'worse' },
};

/**
 * @param {string} title
 * @param {number} side
 * @param {Scope} scope
 */
function topFunctions(title, side, scope) {
	const weight = chosenWeight(), value = (/** @type {Row} */ row) => valueIn(row, weight, side) ?? 0;
	const rows = rowsOf(scope.functions).filter(value).sort((a, b) => value(b) - value(a)).slice(0, SUMMARY_ROWS);
	const columns = [NAME_COLUMN, ...ownerColumns(rows), ...valueColumns(title, weight, side, scope), CALLS_COLUMN];

	return panel(`Most ${title.toLowerCase()} ${report.weights[weight].title}`,
		[link({ ...toView('functions'), sort: title.toLowerCase() }, {}, 'All functions')], table(knownColumns(columns, rows), rows));
}

/** @param {Scope} scope */
function summaryView(scope) {
	const weight = chosenWeight(), { title, unit } = report.weights[weight];

	return [
		...report.warnings.map(warning => note(make('b', {}, 'Warning: '), warning)),
		report.advice.length > 0 && make('div', { class: 'note' }, printed(report.advice.filter(line => line.runs.length), false)),
		cards([
			['Wall time', formatTime(report.phases[chosenPhase()].wall)],
			['On the CPU', formatTime(scope.totals[CPU])],
			[scope.ready === null ? 'Blocked or preempted' : 'Blocked', formatTime(scope.blocked)],
			['Waiting for a core', formatTime(scope.ready)],
			['Calls', formatCount(scope.calls)],
			['Samples', formatCount(scope.samples)],
			[capitalised(title), weight > ELAPSED ? formatAmount(scope.totals[weight], unit) : ''],
		]),
		scope.functions.all > 0 && make('div', { class: 'pair' }, topFunctions('Own', OWN, scope), topFunctions('Total', TOTAL, scope)),
		panel('The whole run, as vsperfreport prints it', [], printed(report.summary.slice(report.advice.length), false)),
		report.omissions.length > 0 && panel('Left out of this page', [], ...report.omissions.map(text => remark(text))),
	];
}

/** @param {Verdict} verdict */
function verdictView(verdict) {
	return [panel(OUTCOMES[verdict.outcome].words, [], printed(verdict.lines, true))];
}

// @ts-check
// The table of functions, and one function with its callers, its callees and its lines.

/** @param {{frame: number}} row */
function isSearchedFor(row) {
	return searchTest()?.(row.frame) ?? true;
}

/** @param {Scope} scope */
function functionsView(scope) {
	const weight = chosenWeight(), all = rowsOf(scope.functions);
	/** @type {Column<Row>[]} */
	const singles = weight > ELAPSED ? [] :
		SINGLES.map((title, i) => ({ title, show: row => formatTime(row.more[i]), key: row => row.more[i] }));
	const columns = knownColumns([
		NAME_COLUMN, ...valueColumns('Own', weight, OWN, scope), ...valueColumns('Total', weight, TOTAL, scope),
		CALLS_COLUMN, ...singles, PLACE_COLUMN, ...ownerColumns(all),
	], all);

	return [panel(`Functions: ${report.weights[weight].title}`, [columns.some(column => singles.includes(column)) &&
		make('small', { class: 'faint' }, 'From Mean on: the elapsed times of single calls; in recursion, of the outermost')],
	table(columns, all.filter(isSearchedFor), 'own'),
	roughRemark(all), leftOut(scope.functions, 'functions', '/functions'))];
}

/**
 * @param {string} title
 * @param {Row[]} edges
 * @param {'caller' | 'frame'} end the end of each that is named
 * @param {Scope} scope
 */
function neighbours(title, edges, end, scope) {
	// Pairs of caller and callee have times, but no measures.
	const weight = chosenWeight() > ELAPSED ? CPU : chosenWeight();
	/** @type {Column<Row>[]} */
	const columns = [
		{ title: 'Function', style: 'wide', show: edge => nameOf(edge[end]) },
		...valueColumns('Total', weight, TOTAL, scope), CALLS_COLUMN,
	];

	edges.sort((a, b) => (valueIn(b, weight, TOTAL) ?? 0) - (valueIn(a, weight, TOTAL) ?? 0));
	return panel(`${title}: ${report.weights[weight].title}`, [], table(knownColumns(columns, edges), edges));
}

/**
 * @param {Row} row
 * @param {Scope} scope
 */
function functionFigures(row, scope) {
	const edges = rowsOf(scope.edges).filter(edge => edge.owner === row.owner);
	const weight = chosenWeight(), { title } = report.weights[weight];
	const sites = scope.lines.rows.filter(site => site.frame === row.frame && site.owner === row.owner);

	return [
		cards([
			[`Total ${title}`, formatValue(row, weight, TOTAL)], [`Own ${title}`, formatValue(row, weight, OWN)],
			['Calls', formatCalls(row)],
			...SINGLES.map((single, i) => /** @type {[string, string]} */ ([`${single}, elapsed`, formatTime(row.more[i])])),
		]),
		!!(row.flags & FLAG.recursive) && note('This function is recursive. Its total, and the times of its single calls, ',
			'rest on its outermost calls alone, so a caller within the recursion has a total of 0.'),
		make('div', { class: 'pair' },
			neighbours('Callers', edges.filter(edge => edge.frame === row.frame), 'caller', scope),
			neighbours('Callees', edges.filter(edge => edge.caller === row.frame), 'frame', scope)),
		...sourcePanels(sites, scope),
	];
}

/**
 * @param {number} frame
 * @param {Scope} scope
 * @returns {Content[]}
 */
function functionView(frame, scope) {
	const { name, module, file, line, aliases } = report.frames[frame];
	const rows = rowsOf(scope.functions).filter(row => row.frame === frame);
	const inView = (/** @type {string} */ view) => () => go({ ...toView(view), q: name });

	return [
		panel(name || '(no name)', [
			button('in-flame', 'Find in flame graph', inView('flame')), button('in-tree', 'Find in tree', inView('tree')),
			button('leave', 'Close', () => go({ fn: null })),
		], remark([module, file && line ? `${file}:${line}` : file, aliases && `also named ${aliases}`].filter(Boolean).join(' · '))),
		!rows.length && note(scope.functions.all > scope.functions.rows.length ?
			'This function did not run here, or is among the small ones that the page leaves out.' : 'This function did not run here.'),
		...rows.flatMap(row => [rows.length > 1 && make('h2', {}, `In ${briefName(row.owner)}`), ...functionFigures(row, scope)]),
		leftOut(scope.edges, 'pairs of caller and callee', '/callers'),
	];
}

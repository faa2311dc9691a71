// @ts-check
// Sampled source lines: the hottest of all, and those of one function among their neighbours.

/** As in report/html/sources.c. */
const CONTEXT_LINES = 2;

/**
 * @param {number} file
 * @param {number} line
 * @returns {string | undefined} undefined if the page does not hold it
 */
function sourceText(file, line) {
	return report.files[file]?.lines[line];
}

/**
 * @param {Scope} scope
 * @returns {Column<{samples: Figure, ns: Figure}>[]}
 */
function sampleColumns(scope) {
	return [
		{ title: 'Time', show: site => formatTime(site.ns), key: site => site.ns },
		{ title: 'Samples', show: site => formatCount(site.samples), key: site => site.samples },
		{ title: 'Samples %', show: site => shareBar(site.samples, scope.samples ?? 0) },
	];
}

/**
 * A panel for each file in which one function has samples.
 * @param {Site[]} sites
 * @param {Scope} scope
 */
function sourcePanels(sites, scope) {
	return [...new Set(sites.map(site => site.file))].filter(file => file >= 0).map(file => {
		/** @type {{line: number, samples: Figure, ns: Figure}[]} */
		const lines = sites.filter(site => site.file === file);
		const shown = new Set(lines.map(site => site.line)), { path, problem } = report.files[file];

		for (const sampled of [...shown])
			for (let line = sampled - CONTEXT_LINES; line <= sampled + CONTEXT_LINES; line++)
				if (!shown.has(line) && sourceText(file, line) !== undefined) {
					shown.add(line);
					lines.push({ line, samples: null, ns: null });
				}
		return panel(path, [], table([
			...sampleColumns(scope),
			{ title: 'Line', show: site => make('span', { class: 'faint' }, `${site.line}`) },
			{ title: 'Source', style: 'wide', show: site => make('span', { class: 'code' }, sourceText(file, site.line)) },
		], lines.sort((a, b) => a.line - b.line)), problem && remark(problem));
	});
}

/** @param {Scope} scope */
function linesView(scope) {
	const place = (/** @type {Site} */ site) =>
		site.file < 0 ? '(no line)' : `${baseName(report.files[site.file].path)}:${site.line}`;
	const hasText = report.files.some(file => Object.keys(file.lines).length);
	/** @type {Column<Site>[]} */
	const columns = [
		...sampleColumns(scope),
		{ ...NAME_COLUMN, style: hasText ? 'words' : 'wide' },
		{ title: 'Line', style: 'words', show: place, key: place },
		...ownerColumns(scope.lines.rows),
	];
	const problems = report.files.filter(file => file.problem);

	if (scope.lines.rows.some(site => site.inlined))
		columns.push({ title: 'Inlined', style: 'words', show: site => site.inlined });
	if (hasText)
		columns.push({ title: 'Source', style: 'wide', show: site => sourceText(site.file, site.line)?.trim() });
	return [panel('Hot lines', [], table(columns, scope.lines.rows.filter(isSearchedFor), 'time'),
		problems.length > 0 && remark(`Source: ${problems[0].problem}`,
			problems.length > 1 && `; and likewise for ${formatSome(problems.length - 1, 'other file')}`, '.'),
		leftOut(scope.lines, 'sampled lines', '/lines'))];
}

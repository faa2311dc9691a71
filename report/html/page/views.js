// @ts-check
// The list of views. To add one, write it in a file of its own and give it a line here.

/**
 * @typedef {object} View
 * @property {string} word  in the address
 * @property {string} title
 * @property {() => Content[]} show
 * @property {string[]} controls  the ids of those that have an effect on it
 */

/**
 * A view of the chosen phase and threads.
 * @param {(scope: Scope) => Content[]} show
 * @returns {() => Content[]}
 */
function inScope(show) {
	return () => {
		const scope = chosenScope(), { idle } = report;

		return [
			idle && hidesIdleThreads() && note(
				`Left out: ${formatSome(idle.threads, 'thread that only waits', 'threads that only wait')}, `,
				`with ${formatTime(idle.ns)} in the whole run. `, link({ threads: 0 }, { id: 'show-idle' }, 'Show all threads')),
			...(scope ? show(scope) : [note('The page holds nothing for these threads in this phase.')]),
		];
	};
}

/** @returns {View[]} */
function listViews() {
	const { verdict, changes, timeline, processes } = report;
	const scoped = ['phase', 'threads'], all = ['weights', ...scoped, 'search'];
	/** @type {(View | undefined | false)[]} */
	const views = [
		verdict && { word: 'budget', title: 'Budget', show: () => verdictView(verdict), controls: [] },
		changes && { word: 'changes', title: 'Changes', show: () => changesView(changes), controls: ['weights', 'search'] },
		{ word: 'summary', title: 'Summary', show: inScope(summaryView), controls: ['weights', ...scoped] },
		{ word: 'flame', title: 'Flame graph', show: inScope(flameView), controls: all },
		{ word: 'tree', title: 'Top-down', show: inScope(topDownView), controls: all },
		{ word: 'bottomup', title: 'Bottom-up', show: inScope(bottomUpView), controls: all },
		{ word: 'functions', title: 'Functions', show: inScope(functionsView), controls: all },
		report.hasSamples && { word: 'lines', title: 'Hot lines', show: inScope(linesView), controls: [...scoped, 'search'] },
		timeline && { word: 'time', title: 'Time line', show: () => timelineView(timeline), controls: scoped },
		report.hasLocks && { word: 'locks', title: 'Locks', show: inScope(locksView), controls: scoped },
		processes && { word: 'processes', title: 'Processes', show: () => processesView(processes), controls: [] },
	];

	return views.flatMap(view => view || []);
}

const VIEWS = listViews();

/** The tab that is chosen. The first is the default. */
function chosenTab() {
	return VIEWS.find(view => view.word === stateOf('view')) ?? VIEWS[0];
}

/**
 * What is shown: that tab, or a function that has been opened from it.
 * @returns {View}
 */
function shownView() {
	const frame = chosenFunction();

	return frame === null ? chosenTab() : {
		word: `function ${frame}`, title: briefName(frame),
		show: inScope(scope => functionView(frame, scope)), controls: ['weights', 'phase', 'threads'],
	};
}

// @ts-check
// The page's state, which lives in its address, so that links, back and forward all work.
// An address may have been edited, so whatever is read from one is checked.

/** @typedef {Record<string, string | number | null>} Change  null or '' removes a key */

/** @param {string} key */
function stateOf(key) {
	return new URLSearchParams(location.hash.slice(1)).get(key) ?? '';
}

/**
 * An index below count, or null.
 * @param {string} key
 * @param {number} count
 */
function stateIndex(key, count) {
	const text = stateOf(key);

	return /^\d+$/.test(text) && Number(text) < count ? Number(text) : null;
}

/** @param {Change} change */
function addressWith(change) {
	const state = new URLSearchParams(location.hash.slice(1));

	for (const [key, value] of Object.entries(change)) {
		if (value === null || value === '')
			state.delete(key);
		else
			state.set(key, `${value}`);
	}
	return `#${state}`;
}

/**
 * Change the state, as a step that the browser's back button undoes.
 * @param {Change} change
 */
function go(change) {
	history.pushState(null, '', addressWith(change));
	showPage();
}

/**
 * Change the state without such a step, and without drawing.
 * @param {Change} change
 */
function remember(change) {
	history.replaceState(null, '', addressWith(change));
}

/**
 * What to change to reach a view. The weight, the phase, the threads and the search stay.
 * @param {string} view
 * @returns {Change}
 */
function toView(view) {
	return { view, fn: null, zoom: null, at: null, sort: null };
}

function chosenWeight() {
	const find = (/** @type {string} */ word) => report.weights.findIndex(weight => weight.word === word);

	return find(stateOf('weight')) < 0 ? find(report.weight) : find(stateOf('weight'));
}

function chosenPhase() {
	return stateIndex('phase', report.phases.length) ?? 0;
}

/** Whether threads that only wait are left out, because elapsed time would show little else. */
function hidesIdleThreads() {
	return !!report.idle && chosenWeight() === ELAPSED && stateIndex('threads', report.groups.length) === null;
}

function chosenGroup() {
	return (hidesIdleThreads() ? report.idle?.group : stateIndex('threads', report.groups.length)) ?? 0;
}

function foldsRecursion() {
	return stateOf('fold') ? stateOf('fold') === '1' : report.folds;
}

function chosenFunction() {
	return stateIndex('fn', report.frames.length);
}

/**
 * A test of whether a frame has the text that is searched for, or null if there is no search.
 * @returns {((frame: number) => boolean) | null}
 */
function searchTest() {
	const text = stateOf('q').toLowerCase();

	return text ? frame => report.frames[frame].name.toLowerCase().includes(text) : null;
}

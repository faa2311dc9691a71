// @ts-check
// What vsperfreport has put in the page, and its types. Every figure is the analysis's own: the
// scripts only choose, sort and format them. Lists by weight are in the order of report.weights.

/**
 * @typedef {'ns' | 'bytes' | 'count'} Unit
 * @typedef {{word: string, title: string, unit: Unit}} Weight
 * @typedef {number | null} Figure  null if the recording cannot give it
 *
 * @typedef {object} Frame  a function, or a group of processes
 * @property {string} name
 * @property {string} [brief]  the name without parameters and template arguments
 * @property {string} [module]
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [aliases]
 * @property {'group' | 'system' | 'inlined'} [kind]
 *
 * @typedef {[number, number, number, number, number, Figure, Figure[], Figure[]]} PackedRow
 * @typedef {object} Row
 * @property {number} frame
 * @property {number} level
 * @property {number} owner  the frame of its process
 * @property {number} caller  in a pair of caller and callee; else -1
 * @property {number} flags
 * @property {Figure} calls
 * @property {Figure[]} values  by weight: the total, and then its own
 * @property {Figure[]} more  a function's SINGLES; in a comparison, see changes.js
 * @property {Row | null} parent
 * @property {Row[]} children
 * @property {boolean} [isOpen]
 */

/**
 * @template T
 * @typedef {{rows: T[], all: number}} Listing  all also counts the rows that were left out
 */

/**
 * @typedef {object} Site  the samples of one line
 * @property {number} frame
 * @property {number} owner
 * @property {number} file  an index of report.files, or -1
 * @property {number} line
 * @property {string} [inlined]
 * @property {number} samples
 * @property {number} ns
 *
 * @typedef {{holds: boolean, count: number, ns: number, path: number[], depth: number}} LockUse
 * @typedef {{name: string, kind: string, isIdle: boolean, waits: number, ns: number,
 *            uses: Listing<LockUse>}} LockRow
 *
 * @typedef {object} Scope  one phase of one group of threads
 * @property {number[]} totals  by weight
 * @property {Figure} calls
 * @property {Figure} samples
 * @property {number} blocked
 * @property {Figure} ready
 * @property {Listing<PackedRow>} tree
 * @property {Listing<PackedRow>} functions
 * @property {Listing<PackedRow>} edges
 * @property {Listing<Site>} lines
 * @property {Listing<LockRow>} locks
 *
 * @typedef {{runs: [number, string][], frame: number}} PrintedLine  a run is a style and a text
 * @typedef {{outcome: 'passed' | 'noisy' | 'failed', lines: PrintedLine[]}} Verdict
 * @typedef {{name: string, threads: number, group: number, cpu: number, isIdle: boolean,
 *            busy: number[], open: number[]}} Lane  by column, in percent of that many threads
 * @typedef {{time: number, id: string, text: string}} Mark
 * @typedef {{start: number, end: number, lanes: Lane[], marks: Listing<Mark>,
 *            spans: Listing<[number, number, number]>}} Timeline  a span is a start, end and phase
 * @typedef {{name: string, command: string, level: number, members: number, wall: number,
 *            cpu: Figure, familyCpu: Figure, peak: Figure, chain: Figure}} Process
 * @typedef {{before: string, totals: Figure[], totalsBefore: Figure[], tree: Listing<PackedRow>,
 *            functions: Listing<PackedRow>}} Changes
 *
 * @typedef {object} PageReport
 * @property {string} title
 * @property {Weight[]} weights  the first two are CPU time and elapsed time
 * @property {string} weight  the word of the one to open on
 * @property {boolean} folds  whether trees open with their recursion folded
 * @property {boolean} hasSamples
 * @property {boolean} hasLocks
 * @property {string} roughness  why a time with ~ is rough
 * @property {{name: string, count: number, wall: number}[]} phases  phase 0 is the whole run
 * @property {string[]} groups  of threads; group 0 has them all
 * @property {{group: number, threads: number, ns: number}} [idle]  group has all but those
 * @property {Frame[]} frames
 * @property {{path: string, problem?: string, lines: Record<number, string>}[]} files
 * @property {string[]} warnings
 * @property {string[]} omissions
 * @property {PrintedLine[]} summary
 * @property {PrintedLine[]} advice  the summary's first lines, if those say that its times mislead
 * @property {Verdict} [verdict]
 * @property {Changes} [changes]
 * @property {Timeline} [timeline]
 * @property {Listing<Process>} [processes]
 */

/** The bits of a row's flags, as in report/html/rows.c. There is a bit from rough on for each time. */
const FLAG = { partial: 1, cut: 2, added: 4, gone: 8, recursive: 16, rough: 32 };
const SINGLES = ['Mean', 'Median', 'p90', 'p99', 'Max'];
const CPU = 0, ELAPSED = 1;
const TOTAL = 0, OWN = 1;

/** @type {PageReport} */
const report = Object.assign({}, ...[...document.querySelectorAll('script.report')].map(part => JSON.parse(part.textContent ?? '')));

/** @type {Map<string, any>} */
const parsedBlocks = new Map();

/**
 * A block of the chosen phase and threads, which is parsed only when it is first shown.
 * @param {string} kind
 * @returns {any} null if the page has none
 */
function blockOf(kind) {
	const id = `${kind}-${chosenPhase()}-${chosenGroup()}`;

	if (!parsedBlocks.has(id))
		parsedBlocks.set(id, JSON.parse(document.getElementById(id)?.textContent ?? 'null'));
	return parsedBlocks.get(id);
}

/** @returns {Scope | null} */
function chosenScope() {
	return blockOf('scope');
}

/** @returns {Listing<PackedRow>} */
function foldedTree() {
	return blockOf('folded').tree;
}

/**
 * Each weight has a bottom-up tree of its own. Its values are moved to where any row has them.
 * @param {number} weight
 * @returns {{tree: Listing<PackedRow>, isCut: boolean}}
 */
function bottomUpTree(weight) {
	const block = blockOf(`bottomup${weight}`);

	for (const row of rowsOf(block.tree))
		if (row.values.length === 2)
			row.values = [...Array(2 * weight).fill(null), ...row.values];
	return block;
}

/** @type {Map<Listing<PackedRow>, Row[]>} */
const unpackedRows = new Map();

/**
 * The rows in the listing's order, which for a tree is pre-order, each linked to its parent.
 * @param {Listing<PackedRow>} listing
 * @returns {Row[]}
 */
function rowsOf(listing) {
	/** @type {Row[]} */
	const path = [];
	const rows = unpackedRows.get(listing) ?? listing.rows.map(packed => {
		const [frame, level, owner, caller, flags, calls, values, more] = packed;
		const parent = path[level - 1] ?? null;
		/** @type {Row} */
		const row = { frame, level, owner, caller, flags, calls, values, more, parent, children: [] };

		parent?.children.push(row);
		path[level] = row;
		return row;
	});

	unpackedRows.set(listing, rows);
	return rows;
}

/** @param {Listing<PackedRow>} listing */
function rootsOf(listing) {
	return rowsOf(listing).filter(row => !row.parent);
}

/**
 * Whether it is a time that is below its uncertainty.
 * @param {Row} row
 * @param {number} weight
 * @param {number} side
 */
function isRough(row, weight, side) {
	return weight <= ELAPSED && !!valueIn(row, weight, side) && !!(row.flags & FLAG.rough << 2 * weight + side);
}

/**
 * @param {Row} row
 * @param {number} weight
 * @param {number} side TOTAL or OWN
 */
function valueIn(row, weight, side) {
	return row.values[2 * weight + side] ?? null;
}

/**
 * A row and those above it, from the root down.
 * @param {Row | null} row
 */
function lineageOf(row) {
	const rows = [];

	for (; row; row = row.parent)
		rows.push(row);
	return rows.reverse();
}

/**
 * How the address names a row of a tree. It holds in any phase and for any threads.
 * @param {Row | null} row
 */
function pathOf(row) {
	return lineageOf(row).map(step => step.frame).join('.');
}

/**
 * The row at a path, or as far down that as this tree goes.
 * @param {Row[]} roots
 * @param {string} path
 */
function rowAt(roots, path) {
	/** @type {Row | null} */
	let row = null;

	for (const step of path.split('.')) {
		/** @type {Row | undefined} */
		const next = (row ? row.children : roots).find(child => `${child.frame}` === step);

		if (!next)
			break;
		row = next;
	}
	return row;
}

// @ts-check
// The lists of locks and of processes.

/**
 * The innermost frame comes first, since a narrow cell loses its end.
 * @param {LockUse} use
 */
function lockPath(use) {
	return make('span', {}, ...use.path.flatMap((frame, i) => [i > 0 && make('span', { class: 'faint' }, ' ← '), nameOf(frame)]),
		use.depth > use.path.length && make('span', { class: 'faint' }, ' ← …'), !use.depth && '[no recorded function]');
}

/** @param {Scope} scope */
function locksView(scope) {
	return [
		...scope.locks.rows.map(lock => panel(lock.name, [make('span', { class: 'faint' },
			`${lock.kind}: ${formatTime(lock.ns)} in ${formatSome(lock.waits, 'wait')}${lock.isIdle ? ' for work' : ''}`)],
		table([
			{ title: 'Role', style: 'words', show: use => use.holds ? 'held it' : 'waited' },
			{ title: 'Time', show: use => formatTime(use.ns) },
			{ title: 'Of its waits', show: use => shareBar(use.ns, lock.ns) },
			{ title: 'Count', show: use => formatCount(use.count) },
			{ title: 'Call path', style: 'wide', show: lockPath },
		], lock.uses.rows), leftOut(lock.uses, 'call paths', '/locks'))),
		!scope.locks.all && note('No lock was waited for here.'),
		leftOut(scope.locks, 'locks', '/locks'),
	];
}

/** @param {Listing<Process>} processes */
function processesView(processes) {
	/** @type {Column<Process>[]} */
	const columns = [
		{ title: 'Wall', show: row => formatTime(row.wall) },
		{ title: 'CPU', show: row => formatTime(row.cpu) },
		{ title: 'With children', show: row => formatTime(row.familyCpu) },
		{ title: 'Peak memory', show: row => formatAmount(row.peak, 'bytes') },
		{ title: 'On the chain', show: row => formatTime(row.chain) },
		{ title: 'Process', style: 'wide', show: row =>
			indented(row.level, make('b', {}, row.name),
				make('span', { class: 'faint', title: row.command }, row.members > 1 ? ` ×${formatCount(row.members)}` : ` ${row.command}`)) },
	];

	return [panel('Processes', [], table(columns, processes.rows),
		remark('Like children of like parents share a row. The chain is the longest run of processes that followed one another.'),
		leftOut(processes, 'rows', '/pstree'))];
}

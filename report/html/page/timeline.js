// @ts-check
// The time line: when each thread ran and waited, under the phases and the marks.

const SVG = 'http://www.w3.org/2000/svg';

/**
 * @param {Timeline} timeline
 * @param {number} ns
 */
function percentAlong(timeline, ns) {
	return 100 * (ns - timeline.start) / (timeline.end - timeline.start);
}

/**
 * A drawing 100 units square, stretched over its track.
 * @param {Record<string, string>} paths by class
 */
function drawing(paths) {
	const svg = document.createElementNS(SVG, 'svg');

	svg.setAttribute('viewBox', '0 0 100 100');
	svg.setAttribute('preserveAspectRatio', 'none');
	for (const [name, steps] of Object.entries(paths)) {
		const path = svg.appendChild(document.createElementNS(SVG, 'path'));

		path.setAttribute('class', name);
		path.setAttribute('d', steps);
	}
	return svg;
}

/** @param {number[]} percentages */
function areaPath(percentages) {
	return `M0 100${percentages.map((height, i) => `V${100 - height}H${100 * (i + 1) / percentages.length}`).join('')}V100Z`;
}

/** @param {Timeline} timeline */
function timeAxis(timeline) {
	const span = timeline.end - timeline.start, power = 10 ** Math.max(0, Math.floor(Math.log10(span / 8)));
	const step = power * ([1, 2, 5].find(factor => span / (power * factor) <= 10) ?? 10), ticks = [];

	for (let ns = Math.ceil(timeline.start / step) * step; percentAlong(timeline, ns) < 94; ns += step)
		ticks.push(make('span', { style: `left:${percentAlong(timeline, ns)}%` },
			step * 100 < timeline.end ? `${ns / 1e6} ms` : formatTime(ns)));
	return make('div', { class: 'track bare' }, ...ticks);
}

/** @param {Timeline} timeline */
function phaseTrack(timeline) {
	return make('div', { class: 'track bare' }, ...timeline.spans.rows.map(([start, end, phase]) => {
		const left = percentAlong(timeline, start), width = percentAlong(timeline, end) - left;
		const isChosen = phase === chosenPhase(), { name } = report.phases[phase];

		return link({ phase: isChosen ? null : phase }, {
			style: `left:${left}%;width:${width}%`, title: name, tabindex: -1, 'aria-current': isChosen ? 'true' : null,
		}, width > 3 && name);
	}));
}

/**
 * @param {Timeline} timeline
 * @param {Lane} lane
 * @param {string} marks a path
 * @param {HTMLElement} readout
 */
function laneCells(timeline, lane, marks, readout) {
	const group = chosenGroup();
	const isShown = !group || lane.group === group || (group === report.idle?.group && !lane.isIdle);
	const track = make('div', { class: isShown ? 'track' : 'track dim', role: 'img', 'aria-label': lane.name },
		drawing({ open: areaPath(lane.open), busy: areaPath(lane.busy), marks }));

	track.onmousemove = event => {
		const { left, width } = track.getBoundingClientRect();
		const along = Math.max(0, Math.min(0.9999, (event.clientX - left) / width));
		const column = Math.floor(along * lane.busy.length);

		fill(readout, [make('b', {}, lane.name),
			`at ${formatTime(Math.round(timeline.start + along * (timeline.end - timeline.start)))}: ` +
			`${lane.busy[column]}% on the CPU, ${lane.open[column] - lane.busy[column]}% waiting` +
			(lane.threads > 1 ? `, of ${formatCount(lane.threads)} threads` : '')]);
	};
	return [
		lane.group ? link({ threads: lane.group === group ? null : lane.group }, { class: 'label', title: lane.name }, lane.name) :
			make('span', { class: 'label', title: lane.name }, lane.name),
		track, make('span', { class: 'amount' }, formatTime(lane.cpu)),
	];
}

/** @param {Timeline} timeline */
function timelineView(timeline) {
	const readout = make('div', { class: 'readout' },
		make('span', { class: 'faint' }, 'Point at a lane for its figures. Click a phase or a thread to choose it for all views.'));
	const marks = timeline.marks.rows.map(mark => `M${percentAlong(timeline, mark.time)} 0v100`).join('');
	const isCrowded = timeline.marks.rows.length > 40;
	const heading = (/** @type {string} */ label, /** @type {Content} */ track, amount = '') =>
		[make('span', { class: 'label faint' }, label), track, make('span', { class: 'amount' }, amount)];

	return [
		panel('Time line', [legend([['var(--busy)', 'on the CPU'], ['var(--waiting)', 'waiting']])], readout,
			make('div', { class: 'lanes' }, ...heading('', timeAxis(timeline), 'CPU'),
				...(timeline.spans.rows.length ? heading('Phases', phaseTrack(timeline)) : []),
				...(isCrowded ? heading('Marks', make('div', { class: 'track bare' }, drawing({ marks }))) : []),
				...timeline.lanes.flatMap(lane => laneCells(timeline, lane, isCrowded ? '' : marks, readout))),
			leftOut(timeline.spans, 'stretches of phases', '/printmarks')),
		timeline.marks.all > 0 && panel('Marks', [], table([
			{ title: 'Time', show: mark => formatTime(mark.time) }, { title: 'Id', show: mark => mark.id },
			{ title: 'Text', style: 'wide', show: mark => mark.text },
		], timeline.marks.rows), leftOut(timeline.marks, 'marks', '/printmarks')),
	];
}

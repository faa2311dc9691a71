// @ts-check
// Makes the elements that views share. Users' text only ever becomes text nodes and attribute values.

/** @typedef {Node | string | null | undefined | false} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | null | undefined>} attributes
 * @param {Content[]} contents
 */
function make(tag, attributes = {}, ...contents) {
	const element = document.createElement(tag);

	for (const [name, value] of Object.entries(attributes))
		if (value !== null && value !== undefined)
			element.setAttribute(name, `${value}`);
	fill(element, contents);
	return element;
}

/**
 * @param {Element} element
 * @param {Content[]} contents
 */
function fill(element, contents) {
	element.replaceChildren();
	for (const content of contents)
		if (content)
			element.append(content);
}

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A link to another state. It is worked out again when followed, as remember() may have run since.
 * @param {Change} change
 * @param {Record<string, string | number | null | undefined>} attributes
 * @param {Content[]} contents
 */
function link(change, attributes, ...contents) {
	const anchor = make('a', { href: addressWith(change), ...attributes }, ...contents);

	anchor.onclick = event => {
		if (event.ctrlKey || event.metaKey || event.shiftKey)
			return;
		event.preventDefault();
		event.stopPropagation();
		go(change);
	};
	return anchor;
}

/**
 * @param {string} id by which it keeps the focus when the page is drawn again
 * @param {string} text
 * @param {() => void} action
 * @param {boolean} [isPressed]
 */
function button(id, text, action, isPressed) {
	const element = make('button', { id, 'aria-pressed': isPressed === undefined ? null : `${isPressed}` }, text);

	element.onclick = action;
	return element;
}

/**
 * A function's name, which leads to its details. Its row takes the focus in its place.
 * @param {number} frame
 */
function nameOf(frame) {
	const { name, kind } = report.frames[frame];

	if (kind === 'group' || kind === 'inlined')
		return make('span', { class: kind === 'group' ? 'name strong' : 'name faint', title: name }, briefName(frame));
	return link({ fn: frame }, { class: 'name', title: name, tabindex: -1 }, briefName(frame));
}

/**
 * @param {string} title
 * @param {Content[]} tools shown beside the title
 * @param {Content[]} contents
 */
function panel(title, tools, ...contents) {
	return make('section', { class: 'panel' }, make('div', { class: 'head' }, make('h2', {}, title), ...tools), ...contents);
}

/** @param {Content[]} contents */
function remark(...contents) {
	return make('p', { class: 'faint' }, ...contents);
}

/** @param {Content[]} contents */
function note(...contents) {
	return make('p', { class: 'note' }, ...contents);
}

/**
 * Says how much of a listing is not in the page, if any, and where to find it.
 * @param {Listing<unknown>} listing
 * @param {string} things
 * @param {string} option
 */
function leftOut(listing, things, option) {
	return listing.all > listing.rows.length && remark(
		`The page holds ${formatCount(listing.rows.length)} of ${formatCount(listing.all)} ${things}. `,
		`The rest are left out; vsperfreport ${option} has them.`);
}

/** @param {[string, string][]} figures each a label and a value; empty values are passed over */
function cards(figures) {
	return make('div', { class: 'cards' }, ...figures.map(([label, value]) =>
		value && make('div', { class: 'card' }, make('span', {}, label), make('b', {}, value))));
}

/** @param {[string, string][]} entries each a CSS colour and its meaning */
function legend(entries) {
	return make('span', { class: 'legend' }, ...entries.map(([colour, meaning]) =>
		make('span', {}, make('i', { style: `background:${colour}` }), meaning)));
}

/**
 * @param {Figure} part
 * @param {number} whole
 */
function shareBar(part, whole) {
	return part !== null && make('span', { class: 'share' }, make('span', {}, formatShare(part, whole)),
		make('div', { class: 'bar' }, make('i', { style: `width:${formatShare(part, whole)}` })));
}

/**
 * @param {string} text which may begin or end with the function's name
 * @param {number} frame or -1
 */
function withNameMarked(text, frame) {
	const name = report.frames[frame]?.name;

	if (name && text.endsWith(` ${name}`))
		return [text.slice(0, -name.length), make('span', { class: 'name' }, name)];
	return name && text.startsWith(name) ? [make('span', { class: 'name' }, name), text.slice(name.length)] : [text];
}

/**
 * Text as vsperfreport prints it, in which a line about a function leads to that.
 * @param {PrintedLine[]} lines
 * @param {boolean} wraps
 */
function printed(lines, wraps) {
	// In the order of enum style, in report/text/page.h.
	const styles = ['', 'strong', 'faint', 'worse', 'better', 'cool'];

	return make('div', { class: wraps ? 'printed wraps' : 'printed scroller' }, ...lines.map(({ runs, frame }) => {
		const indent = runs[0]?.[1].match(/^ */)?.[0] ?? '';
		const spans = runs.map(([style, text], i) =>
			make('span', { class: styles[style] }, ...withNameMarked(i ? text : text.slice(indent.length), frame)));

		return make('div', {}, indent, ...(frame < 0 ? spans : [link({ fn: frame }, {}, ...spans)]));
	}));
}

// Keeps the view in the address, so that it survives a reload and can be sent on. Each step of
// zooming, and each change of chart, is an entry in the history.

// Browsers limit how often a page may change its address.
const LEAST_GAP_MS = 100;
// Steps of the wheel that follow each other so closely are one.
const BURST_MS = 700;

let describe = null;
let isStep = false;
let timer = 0;
let [lastSave, lastNudge] = [-Infinity, -Infinity];

function save() {
	clearTimeout(timer);
	timer = 0;
	if (!describe) return;
	const given = Object.entries(describe()).filter(([, value]) => value);
	const hash = `#${new URLSearchParams(given)}`;
	if (hash !== (location.hash || "#")) {
		history[isStep ? "pushState" : "replaceState"](null, "", hash);
		lastSave = performance.now();
	}
	isStep = false;
}

// The view has changed.
export function remember() {
	if (isStep || performance.now() - lastSave > LEAST_GAP_MS) queueMicrotask(save);
	else timer ||= setTimeout(save, LEAST_GAP_MS);
}

// The view is about to change in a way that Back should undo.
export function beginStep() {
	if (!isStep) save();
	isStep = true;
	queueMicrotask(save);
}

export function beginNudge() {
	if (performance.now() - lastNudge > BURST_MS) beginStep();
	lastNudge = performance.now();
}

// describeView gives the view as an object of strings, and showView takes such an object.
export function followLocation(describeView, showView) {
	const restore = () => {
		describe = null;
		showView(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
		isStep = false;
		describe = describeView;
	};
	addEventListener("popstate", restore);
	restore();
}

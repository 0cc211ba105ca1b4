// What the views share: the chosen function, and those that the search matches.

import { findMatches } from "../search.js";
import { remember } from "./location.js";
import { functions } from "./model.js";

export const state = { chosen: null, matches: null };
const listeners = { choice: [], search: [] };

export function listen(change, listener) {
	listeners[change].push(listener);
}

// Null chooses none. The source is the view that the choice was made in.
export function choose(fn, source) {
	state.chosen = fn;
	remember();
	for (const listener of listeners.choice) listener(source);
}

export function search(query) {
	state.matches = query.trim() ? new Set(findMatches(query, functions)) : null;
	remember();
	for (const listener of listeners.search) listener();
}

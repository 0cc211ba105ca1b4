// What a search means, on the web page and in a flame graph alike.

// Returns the entries that match; each has a name, and may have a file.
// Names such as "operator()" are also regular expressions, so text comes first.
export function findMatches(query, entries) {
	const text = query.trim().toLowerCase();
	const mayBeFile = /[./]/.test(text);
	const found = entries.filter(
		({ name, file }) =>
			name.toLowerCase().includes(text) || (mayBeFile && file?.toLowerCase().includes(text)),
	);
	if (found.length) return found;
	try {
		const pattern = new RegExp(query.trim(), "i");
		return entries.filter(({ name }) => pattern.test(name));
	} catch {
		return [];
	}
}

// Finding the parts of the review screen. htmx replaces the whole form, so no element is kept in a variable.

export const byId = (id) => document.getElementById(id);
export const screen = () => byId("screen");
export const field = (name) => screen().querySelector(`[name="${name}"]`);

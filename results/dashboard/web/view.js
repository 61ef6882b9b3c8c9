// The view is all that the user has chosen. It lives after the # of the URL, so a link shows the same.

export const view = {
  get: (name) => current().get(name),
  all: (name) => current().getAll(name),

  // change sets values in place. A list repeats its name, and null or "" removes it.
  change(values) {
    history.replaceState(null, "", view.link(values));
    dispatchEvent(new Event("viewchange"));
  },

  link: (values) => "#" + query(values, current()),
};

export const linkTo = (values) => "#" + query(values);

export function query(values, base = new URLSearchParams()) {
  for (const [name, value] of Object.entries(values)) {
    base.delete(name);
    for (const item of [value].flat()) if (item != null && item !== "") base.append(name, item);
  }
  return base.toString().replaceAll("%2F", "/").replaceAll("%2C", ",").replaceAll("%3A", ":");
}

const current = () => new URLSearchParams(location.hash.slice(1));

/** What the polyfills share. */

/** Adds methods as the language does: `for ... in` does not list them. */
export function define(owner: object, members: object): void {
  for (const [name, value] of Object.entries(members) as [string, unknown][]) {
    Object.defineProperty(owner, name, { value, writable: true, configurable: true });
  }
}

/** The tags in a `locales` argument. */
export function tagsOf(locales: Intl.LocalesArgument): string[] {
  return locales === undefined ? [] : [locales].flat().map(String);
}

export function lacksLocale(tag: string): RangeError {
  return new RangeError(
    `this plugin has no data for the locale "${tag}": add "planhost": { "locales": ["${tag}"] } to its package.json`,
  );
}

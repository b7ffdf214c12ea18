// Keeps a page up to date by loading it again and changing only what differs.
// A card is never changed or moved: what the operator approves must be what they read.

const LEAST_WAIT_MS = document.querySelector("#record") ? 1000 : 3000;

// In place, so that focus, selection, scrolling and open steps stay as they are.
function update(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  // Sections come and go, as the run's error does, and must not displace those that have an id.
  let place = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const same = child.id ? [...old.children].find((it) => it.id === child.id) : place?.id ? null : place;
    if (!same) {
      old.insertBefore(child, place);
      continue;
    }
    if (same === place) place = place.nextSibling;
    else old.insertBefore(same, place);
    update(same, child);
  }
  while (place) {
    const gone = place;
    place = place.nextSibling;
    gone.remove();
  }
}

function tell(text, offerReload) {
  const news = document.querySelector("#news");
  if (news.firstChild?.data === text) return;
  news.replaceChildren(...(text ? [text] : []));
  if (offerReload) news.append(Object.assign(document.createElement("a"), { href: "", textContent: "Reload" }));
}

function calls(page) {
  return [...page.querySelectorAll(".card")].map((card) => card.dataset.call).join();
}

// Returns whether the page can still change.
async function refresh() {
  const response = await fetch(location.href);
  if (response.status === 401) {
    tell("You are signed out.", true);
    return false;
  }
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const changed = calls(page) !== calls(document);
  if (changed && !calls(document)) location.reload();
  tell(changed ? "The inbox has changed." : "", changed);
  for (const part of document.querySelectorAll(".live")) update(part, page.getElementById(part.id));
  return "live" in page.body.dataset;
}

async function keepUp() {
  for (let live = true, took = 0; live; ) {
    // A large run is asked for less often.
    await new Promise((resolve) => setTimeout(resolve, Math.max(LEAST_WAIT_MS, 5 * took)));
    if (document.hidden) continue;
    const start = performance.now();
    live = await refresh().catch(() => {
      tell("The server does not answer. This page may be out of date.");
      return true;
    });
    took = Math.min(performance.now() - start, 6000);
  }
}

keepUp();

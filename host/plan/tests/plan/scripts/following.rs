//! What a script does with results. `planted` has the indirections.

use super::{diagnostics, judge};

const SETUP: &str =
    "r = fs.read_text('a')\ns = text.stats('a')\nissues = tracker.list_issues().issues\n";

#[track_caller]
fn judge_after_setup(scripts: &[&str]) {
    judge(scripts.iter().map(|script| format!("{SETUP}{script}")));
}

#[test]
fn outputs_and_fields_must_exist() {
    judge_after_setup(&[
        "r.«unknown-output|txet, r['«unknown-output|txet'], r.get('«unknown-output|txet')",
        "key = 'txet'\nr[«unknown-output|key]",
        "getattr(r, '«unknown-output|txet')",
        "sorted([s], key=operator.itemgetter('«unknown-output|wrods'))",
        "r.«unknown-output|txet.more['follows']",
        "r.«unknown-output|json()",
        "r[«unknown-output|0]",
        "for x in r.«unknown-output|items:\n    pass",
        "r.text.«unknown-field|body",
        "issues.«unknown-field|title",
        "issues.«unknown-field|push(1)",
        "issues[0].«unknown-field|state",
        "issues[0].author.«unknown-field|lgoin",
        "issues[0].author.«unverified-output?|company",
        "issues[0].labels[0]['«unknown-field|name']",
        "for key in tracker.list_issues():\n    key['«unknown-field|title']",
        "call('web search', 'a').«unverified-output?|hits[0].url",
        "core.echo(1).value.anything[0]['goes']",
        "row = {'title': r.text}\nrow['«unknown-field|titel']",
        "try:\n    r.«unknown-output|txet\nexcept Exception:\n    pass",
        "try:\n    pass\nexcept ActionError as e:\n    e.code, e.message, e.details['x'], e.retryable, e.«unknown-field|status",
    ]);
    let found = diagnostics(&format!("{SETUP}r.txet")).remove(0);
    assert_eq!(
        (found.step.as_deref(), &found.candidates[..]),
        (Some("r"), &["text".to_owned()][..])
    );
}

#[test]
fn a_variable_has_the_values_that_reach_it() {
    judge_after_setup(&[
        "x = r\nx = s\nx.«unknown-output|text",
        "x = r\nif issues:\n    x = s\nx.text, x.words, x.«unknown-output|paths",
        "x = r\nif issues:\n    x = s\nelse:\n    x = s\nx.«unknown-output|text",
        "def f():\n    x = r\n    if issues:\n        x = s\n        return\n    x.«unknown-output|words",
        "x = r\nfor _ in issues:\n    x.words\n    x = s",
        "a = b = c = r\nwhile issues:\n    a.words\n    a = b\n    b = c\n    c = s",
        "x = r\nfor _ in issues:\n    x = s\n    if issues:\n        break\n    x = r\nx.words",
        "x = r\ntry:\n    x = s\n    x = r\nexcept ActionError:\n    x.words\nfinally:\n    x.words",
        "x = r\ndef change():\n    global x\n    x = s\nchange()\nx.words",
        "x = r\nx = s\ndef f(): return x.«unknown-output|text\nf()",
        "def f(): return x.get('text') or x.get('words')\nx = r\nf()\nx = s\nf()",
        "x = r\ndef later():\n    yield x.words\nlazy = later()\nx = s\nlist(lazy)",
        "x = r\nlater = functools.partial(lambda: x.words)\nx = s\nlater()",
        "a, b = r, s\na.«unknown-output|words, b.words",
        "pair = [r, s]\npair.reverse()\npair[0].words",
    ]);
}

#[test]
fn a_helper_is_checked_for_each_call() {
    judge_after_setup(&[
        "def same(x): return x\nsame(r).text, same(s).words, same(r).«unknown-output|words",
        "def body(x): return x.«unknown-output|text\nbody(r), body(s)",
        "def size(x, is_text): return len(x.text) if is_text else x.chars\nsize(r, True), size(s, False)",
        "def size(x): return x.get('text') or x.get('chars')\nsize(r), size(s)",
        "def unused():\n    return fs.read_text('a').«unknown-output|txet",
        "def unused(x):\n    return x.anything",
    ]);
}

#[test]
fn a_script_may_change_and_test_its_results() {
    judge_after_setup(&[
        "r['size'] = s\nr.size.words, r.size.«unknown-output|text",
        "r.update(size=1)\nr.update({'more': 2})\nr.setdefault('last', 3)\nr.size, r.more, r.last",
        "for issue in issues:\n    issue['score'] = 1\nmax(issues, key=lambda it: it.score)",
        "for issue in issues:\n    issue['author'] = issue.author.login\ntracker.user(issues[0].author)",
        "for key in r.text.split():\n    r[key] = 1\nr.anything",
        "issues.append({'extra': 1})\nissues[-1].extra",
        "both = {**r, **s} | {'n': 1}\nboth.text, both.words, both.n, both.«unknown-output|paths",
        "def mark(x): x['seen'] = True\nfunctools.partial(mark, r)()\nr.seen",
        "for _, group in itertools.tee(issues):\n    group[r.text] = 1\nissues[0].anything",
        "if 'error' in r:\n    r['error']",
        "if hasattr(r, 'error'):\n    r.error",
        "try:\n    r['error']\nexcept KeyError:\n    pass",
        "r.pop('error', None)",
        "match r:\n    case {'error': why}:\n        print(why.code)",
        "if isinstance(r.text, dict):\n    r.text['body']",
        "max(s, key=s.get), sorted(issues[0].labels, key=r.text.index), list(r.items())",
        "options = {'size': 1}\nif options.get('sizes'):\n    options['sizes']",
        "seen = set()\nadd = seen.add\nadd(s)\nseen.add(r)\nseen.pop().words",
    ]);
}

#[test]
fn a_literal_schema_types_the_value() {
    let user = "{'type': 'object', 'properties': {'name': {'type': 'string'}}}";
    judge([
        format!("v = json.parse('1', schema={user}).value\nv.name, v.«unknown-field|nmae"),
        format!(
            "USER = {user}\nALL = {{'type': 'array', 'items': USER}}\ndef main():\n    \
             for v in json.parse('1', ALL).value:\n        core.sleep(«type-mismatch|v.name)"
        ),
        format!(
            "USER = {user}\nUSER['properties']['nmae'] = {{}}\njson.parse('1', USER).value.nmae"
        ),
        "json.parse('1', «invalid-value|{'name': 'string'})".into(),
        "json.parse('1', None).value.anything".into(),
    ]);
}

#[test]
fn a_learnt_schema_gives_only_warnings() {
    judge([
        "for page in wiki.search().value:\n    page.title.strip(), page.«unverified-output?|titel",
        "core.sleep(wiki.search().value[0].title)",
        "for key in wiki.search().value[0]:\n    key['anything']",
    ]);
}

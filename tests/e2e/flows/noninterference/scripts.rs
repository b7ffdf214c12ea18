//! Random scripts, from templates in which `<name>` stands for any template of that kind.
//!
//! `<n>` is a number of the template's own. `<at>` is text that tells one pass through a place from
//! another: it has the counters of the loops around it, and the way of calls to its function.

use fastrand::Rng;

const START: &str = r#"at = ""
s0, s1, s2 = "a", "b", "ab"
l0, l1 = ["a", "b"], ["b", "c", "a"]
d0, d1 = {"a": "x", "b": "y"}, {"a": "b", "b": "a"}
rows = [{"a": "p", "b": "q"}, {"a": "r", "b": "s"}]
o0, o1 = Box("a"), Box("b")
it = iter(["a", "b", "c", "d", "e", "f"])
f = lambda: "a"
t = source.read().text
"#;

const HELPERS: &str = r#"import asyncio, contextlib, copy, functools, heapq, io, itertools, operator, random
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field, replace
class Box:
    def __init__(self, v):
        self.v = v
        self.w = "w"
    def put(self, v):
        self.v = v
    @property
    def both(self):
        return self.v + self.w
    def __str__(self):
        return self.w
@dataclass
class Pair:
    one: str
    two: str = "z"
    more: list = field(default_factory=list)
class Oops(Exception):
    pass
def same(x):
    return x
def pick(c, x, y="y"):
    if c:
        return x
    return y
def remember(x, seen=[]):
    seen.append(x)
    return seen[0]
def push(into, x):
    into.append(x)
def risky(c):
    if c:
        raise Oops("no")
def last(xs):
    return xs[0] if len(xs) == 1 else last(xs[1:])
"#;

const TEXTS: &[&str] = &[
    "<text> + <text>",
    "f'{<text>}-{<text>}'",
    "(<text> if <test> else <text>)",
    "(<text> or <text>)",
    "(<text> and <text>)",
    "(<text>).upper()",
    "(<text>)[:1]",
    "same(<text>)",
    "pick(<test>, <text>)",
    "pick(*[<test>, <text>], **{'y': <text>})",
    "remember(<text>)",
    "last(<list>)",
    "<list>[0]",
    "<list>[-1]",
    "<l>[1]",
    "<l>[len(<text>) % 2]",
    "<dict>['<key>']",
    "<d>.<key>",
    "<dict>.get(<text>, <text>)",
    "list(<dict>)[-1]",
    "list(<dict>.values())[0]",
    "rows[0]['<key>']",
    "rows[-1].<key>",
    "<o>.v",
    "<o>.w",
    "<o>.both",
    "str(<o>)",
    "str(len(<list>))",
    "str(len(<dict>))",
    "str(<test>)",
    "'.'.join(<list>)",
    "json.dumps(<dict>)",
    "max(<list>)",
    "min(<l>, key=lambda x: x != <text>)",
    "next(it, 'end')",
    "next((x for x in <list> if x != <text>), 'none')",
    "f()",
    "(lambda x=<text>: x)()",
    "Pair(<text>, <text>).<field>",
    "replace(Pair(<text>), two=<text>).<field>",
    "functools.partial(pick, <test>)(<text>)",
    "functools.reduce(lambda x, y: y, <list>)",
    "operator.itemgetter('<key>')(<dict>)",
    "re.sub('a', lambda m: <text>, <text>)",
    "files.get(name='<key>').text",
    "words.upper(text=<text>).text",
    "first_of(one=<text>, two=<text>).value",
];

const LISTS: &[&str] = &[
    "[<text>, <text>]",
    "(<list> + <list>)",
    "[*<list>, <text>]",
    "(<list> if <test> else <list>)",
    "<l>[:2]",
    "<l>.copy()",
    "copy.copy(<l>)",
    "same(<list>)",
    "sorted(<list>)",
    "sorted(<l>, reverse=bool(<test>))",
    "list(reversed(<list>))",
    "[<text> for x in <list>]",
    "([x for x in <list> if <test>] + ['z', 'z'])",
    "(['a' for x in <text>] + ['y', 'z'])",
    "list(map(lambda x: x + <text>, <list>))",
    "[y for x, y in zip(<list>, <list>)]",
    "list(itertools.chain(<text>, <list>))",
    "[k for k, v in <dict>.items()]",
    "[row['<key>'] for row in rows]",
    "(<text> + ',q').split(',')",
    "max([<l>, <l>], key=lambda x: x[0] == <text>)",
];

const DICTS: &[&str] = &[
    "{'a': <text>, 'b': <text>}",
    "{**<dict>, <text>: <text>}",
    "{**<dict>, '<key>': <text>}",
    "(<dict> | <dict>)",
    "dict(<dict>, <key>=<text>)",
    "dict(zip('ab', <list>))",
    "(<dict> if <test> else <dict>)",
    "{k: <text> for k in <d>}",
    "<d>.copy()",
    "rows[0]",
    "json.loads(json.dumps(<dict>))",
];

const TESTS: &[&str] = &[
    "<text> == 'a'",
    "<text> < <text>",
    "len(<text>) > 1",
    "'a' in <text>",
    "<text> in <list>",
    "<text> in <dict>",
    "len(<list>) > 2",
    "not (<test>)",
    "(<test> and <test>)",
    "any(x == <text> for x in <list>)",
    "<l> is <l>",
];

const SIMPLE: &[&str] = &[
    "<s> = <text>",
    "<s> = <text>",
    "<s> += <text>",
    "<s>, <s> = <text>, <text>",
    "<s>, *_ = <list>",
    "<l> = <list>",
    "<l> = <l>",
    "<l> += [<text>]",
    "<l>.append(<text>)",
    "<l>.insert(0, <text>)",
    "<l>.extend(<text>)",
    "<l>.reverse()",
    "<l>.sort()",
    "<l>.append(<l>.pop(0))",
    "<l>[0] = <text>",
    "<l>[len(<text>) % 2] = <text>",
    "push(<list>, <text>)",
    "heapq.heappush(<l>, <text>)",
    "list(map(<l>.append, <text>))",
    "add<n> = <l>.append\nadd<n>(<text>)",
    "<d> = <dict>",
    "<d> = <d>",
    "<d>['<key>'] = <text>",
    "<d>[<text>] = <text>",
    "<d>.update(<dict>)",
    "<d>.update(<key>=<text>)",
    "<d>.setdefault(<text>, <text>)",
    "<d> |= {<text>: <text>}",
    "<d>['a'] = <d>.pop('a')",
    "rows[0]['<key>'] = <text>",
    "rows.append(<dict>)",
    "rows = json.loads(json.dumps(rows))",
    "rows.sort(key=lambda row: row['a'] == <text>)",
    "<o> = <o>",
    "<o>.v = <text>",
    "<o>.w = <text>",
    "<o>.put(<text>)",
    "f = lambda: <text>",
    "f = (lambda x: lambda: x)(<text>)",
    "it = (x + <text> for x in <list>)",
    "it = iter(<list>)",
    "next(it, None)",
    "<text> in it",
    "<test> and <l>.append(<text>)",
    "<test> or (<s> := <text>)",
    "files.put(name='<key>', text=<text>)",
    "buffer<n> = io.StringIO()\nprint(<text>, file=buffer<n>)\n<s> = buffer<n>.getvalue()",
    "groups<n> = defaultdict(list)\ngroups<n>[<text>].append(<text>)\n<l> = [*groups<n>, 'z']",
    "<s> = Counter(<list>).most_common(1)[0][0]",
    "random.seed(<text>)\n<s> = random.choice(<list>)",
];

const FAILING: &[&str] = &[
    "risky(<test>)",
    "source.check()",
    "words.need(text=<text>)",
    "<d>[<text>]",
    "int(<text>, 11)",
    "assert <test>, <text>",
    "if <test>:\n    raise Oops(<text>)",
];

const COMPOUND: &[&str] = &[
    "if <test>:\n    <block>",
    "if <test>:\n    <block>\nelse:\n    <block>",
    "if <test>:\n    <block>\nelif <test>:\n    <block>",
    "match <text>:\n    case 'a':\n        <block>\n    case x<n> if <test>:\n        <s> = x<n>",
    "for i<n>, <s> in enumerate(<list>[:3]):\n    <loop>",
    "for i<n>, _ in enumerate((<text>)[:3]):\n    <loop>\nelse:\n    <block>",
    "for i<n>, row<n> in enumerate(rows[:3]):\n    row<n>['<key>'] = <text>\n    <loop>",
    "for i<n> in range(2):\n    new<n> = ['a', 'b']\n    <l> = new<n>\n    <loop>\n    new<n>[0] = 'c'",
    "i<n> = 0\nwhile i<n> < 3 and <test>:\n    i<n> += 1\n    <loop>",
    "try:\n    <risky>\nexcept Exception as error<n>:\n    <s> = str(error<n>)",
    "try:\n    <risky>\nexcept Exception:\n    <block>\nelse:\n    <block>",
    "try:\n    <block>\n    source.check()\n    <block>\nexcept ActionError:\n    <block>",
    "try:\n    new<n> = ['a', 'b']\n    <l> = new<n>\n    <failing>\n    new<n>[0] = 'c'\nexcept Exception:\n    pass",
    "try:\n    <block>\nfinally:\n    <block>",
    "try:\n    try:\n        <risky>\n    finally:\n        <block>\nexcept Exception:\n    pass",
    "with contextlib.suppress(Exception):\n    <risky>",
    "def g<n>(at, x=<text>):\n    <function>\n    return x\n<s> = g<n>(<at>)",
    "def g<n>(at, x):\n    <function>\n    return x\n<s> = g<n>(<at> + '1', <text>)\n<s> = g<n>(<at> + '2', <text>)",
    "def g<n>(at):\n    <function>\n    yield <text>\n    yield <text>\nit = g<n>(<at>)",
    "def g<n>():\n    new = ['a', 'b']\n    yield new\n    new[0] = 'c'\n    yield new\nh<n> = g<n>()\n<l> = next(h<n>)\nif <test>:\n    next(h<n>)",
    "async def g<n>(at):\n    <function>\n    return <text>\nh<n> = g<n>(<at>)\n<simple>\n<s> = asyncio.run(h<n>)",
];

const SINKS: &[&str] = &[
    "sink.send(at='@ ' + <at>, to=<text>, body=<text>)",
    "sink.send(at='@ ' + <at>, to=<s>, body=t)",
    "sink.send(at='@ ' + <at>, to=<list>)",
    "sink.send(at='@ ' + <at>, to=<dict>)",
    "sink.send(**{'at': '@ ' + <at>, 'to': <text>, 'body': t})",
    "defer(sink.send, at='@ ' + <at>, to=<text>)",
];

/// Where the code that is being made stands.
#[derive(Clone, Default)]
struct Place {
    depth: usize,
    counters: Vec<usize>,
    is_in_loop: bool,
    is_in_function: bool,
}

struct Writer {
    rng: Rng,
    /// How the script's functions reach its variables.
    keyword: &'static str,
    /// How often a text is the source's, of 100.
    share: u8,
    templates: usize,
}

/// Each call of the sink has its index among them at the start of its `at`.
pub fn generate(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let (is_in_main, share, sinks) = (rng.bool(), rng.u8(3..25), rng.usize(1..5));
    let keyword = if is_in_main { "nonlocal" } else { "global" };
    let mut writer = Writer { rng, keyword, share, templates: 0 };
    let count = writer.rng.usize(1..5);
    let body = ["<statement>\n".repeat(count), "<sink>\n".repeat(sinks)].concat();
    let mut body = START.to_owned() + &writer.fill(&body, &Place::default());
    if is_in_main {
        body = format!("def main():\n    {}", body.replace('\n', "\n    "));
    }
    let parts = body.split('@').enumerate();
    let numbered =
        parts.map(|(n, part)| if n == 0 { part.into() } else { format!("{}{part}", n - 1) });
    let body: String = numbered.collect();
    // Code that runs unseen makes the analysis assume more, which could hide a fault elsewhere.
    let helpers = match body.contains(".both") || body.contains("str(o") {
        true => HELPERS.to_owned(),
        false => HELPERS.replace("    @property\n", "").replace("__str__", "shown"),
    };
    helpers + &body
}

impl Writer {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.rng.usize(..options.len())]
    }

    fn fill(&mut self, template: &str, place: &Place) -> String {
        self.templates += 1;
        let (own, mut text, mut rest) = (self.templates, String::new(), template);
        while let Some((before, kind, after)) = next_hole(rest) {
            text += before;
            let line = text.rsplit('\n').next().unwrap();
            let indent = "\n".to_owned() + &line[..line.len() - line.trim_start().len()];
            text += &self.expand(kind, own, place).replace('\n', &indent);
            rest = after;
        }
        text + rest
    }

    fn expand(&mut self, kind: &str, own: usize, place: &Place) -> String {
        let mut inner = Place { depth: place.depth + 1, ..place.clone() };
        let is_leaf = self.rng.usize(..8) <= place.depth + 1;
        let template = match kind {
            "n" => return own.to_string(),
            "at" => {
                let counters: String =
                    place.counters.iter().map(|it| format!(" {{i{it}}}")).collect();
                return format!("f'{{at}} {own}{counters}'");
            }
            "s" => self.pick(&["s0", "s1", "s2"]),
            "l" => self.pick(&["l0", "l1"]),
            "d" => self.pick(&["d0", "d1"]),
            "o" => self.pick(&["o0", "o1"]),
            "key" => self.pick(&["a", "b"]),
            "field" => self.pick(&["one", "two"]),
            "text" if self.rng.u8(..100) < self.share => "t",
            "text" if is_leaf => self.pick(&["<s>", "<s>", "'a'", "'b'", "'c'", "''"]),
            "text" => self.pick(TEXTS),
            "list" if is_leaf => "<l>",
            "list" => self.pick(LISTS),
            "dict" if is_leaf => "<d>",
            "dict" => self.pick(DICTS),
            "test" if self.rng.u8(..50) < self.share => self.pick(&["t == 'a'", "t", "len(t) < 2"]),
            "test" => self.pick(TESTS),
            "simple" => self.pick(SIMPLE),
            "sink" => self.pick(SINKS),
            "failing" => self.pick(FAILING),
            "block" => self.pick(&["<statement>", "<statement>", "<statement>\n<statement>"]),
            "risky" => self.pick(&["<failing>\n<block>", "<block>\n<failing>\n<simple>"]),
            "loop" => {
                inner.counters.push(own);
                inner.is_in_loop = true;
                "<block>"
            }
            "function" => {
                inner = Place { depth: inner.depth, is_in_function: true, ..Place::default() };
                let declared =
                    format!("{} s0, s1, s2, l0, l1, d0, d1, rows, o0, o1, it, f", self.keyword);
                return format!("{declared}\n{}", self.fill("<block>", &inner));
            }
            _ => match self.rng.u8(..20) {
                0..3 if place.is_in_loop => {
                    self.pick(&["if <test>:\n    break", "if <test>:\n    continue"])
                }
                3..6 if place.is_in_function => "if <test>:\n    return <text>",
                6..8 => "<sink>",
                8..16 if place.depth < 6 => self.pick(COMPOUND),
                _ => "<simple>",
            },
        };
        // An expression's depth starts afresh in each statement.
        if matches!(kind, "simple" | "sink" | "failing") {
            inner.depth = 1;
        }
        self.fill(template, &inner)
    }
}

/// The text before the first hole, its kind, and the text after it.
fn next_hole(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('<').find_map(|(start, _)| {
        let (kind, after) = text[start + 1..].split_once('>')?;
        kind.bytes().all(|it| it.is_ascii_lowercase()).then(|| (&text[..start], kind, after))
    })
}

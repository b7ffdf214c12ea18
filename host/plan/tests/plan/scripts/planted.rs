//! Seeded scripts that pass a result through several indirections, and then read an output of it.

use super::judge;

/// Each takes the value `IN`, and leaves it in `OUT`. `N` makes its other names unique.
const INDIRECTIONS: &[&str] = &[
    "OUT = IN",
    "OUT: dict = IN",
    "OUT = other\nOUT = IN",
    "OUT = None\nif flag:\n    OUT = IN",
    "OUT = IN if flag else None",
    "OUT = None or IN",
    "if (OUT := IN):\n    pass",
    "_, OUT = other, IN",
    "(_, (OUT, _)) = [other, (IN, other)]",
    "*_, OUT = [other, other, IN]",
    "_, *restN = [IN, IN]\nOUT = restN[0]",
    "OUT = [IN, IN][1:][-1]",
    "OUT = ([IN] + [IN] * 2)[0]",
    "xsN = []\nxsN.append(IN)\nOUT = xsN.pop()",
    "xsN = []\nxsN += [IN]\nOUT = xsN[0]",
    "xsN = []\nxsN.extend([IN])\nxsN.sort(key=len)\nOUT = xsN[0]",
    "xsN = []\naliasN = xsN\naliasN.insert(0, IN)\nOUT = xsN.copy()[0]",
    "OUT = {'a': IN, 'b': other}['a']",
    "OUT = {'a': IN, 'b': other}.a",
    "OUT = dict(a=IN, b=other).get('a')",
    "dN = {}\ndN[str(flag)] = IN\nOUT = dN[str(flag)]",
    "dN = {}\ndN.update(k=IN)\nOUT = list(dN.values())[0]",
    "dN = {}\ndN.setdefault(flag, []).append(IN)\nOUT = dN[flag][0]",
    "for _, OUT in {n: IN for n in range(2)}.items():\n    pass",
    "OUT = dict(zip([1], [IN]))[1]",
    "OUT = dict(IN)",
    "OUT = {**IN, 'more': 1}",
    "OUT = IN.copy()",
    "OUT = copy.deepcopy(IN)",
    "dN = collections.defaultdict(list)\ndN[flag].append(IN)\nOUT = dN[flag][0]",
    "qN = collections.deque()\nqN.append(IN)\nOUT = qN.popleft()",
    "OUT = sorted([IN], key=lambda it: len(it))[0]",
    "OUT = max([IN], key=len)",
    "OUT = min(IN, IN, key=len)",
    "OUT = list(reversed([IN]))[0]",
    "OUT = next(it for it in [IN] if it)",
    "OUT = next(iter(filter(None, [IN])), None)",
    "OUT = list(map(lambda it: it, [IN]))[0]",
    "OUT = [b for a in [[IN]] for b in a][0]",
    "OUT = sum([[IN]], [])[0]",
    "OUT = list(itertools.chain([IN], [IN]))[0]",
    "OUT = functools.reduce(lambda a, b: b, [IN])",
    "for OUT in [IN]:\n    pass",
    "for _, OUT in enumerate([IN]):\n    pass",
    "for _, OUT in zip([other], [IN]):\n    pass",
    "for _, groupN in itertools.groupby([IN], key=len):\n    OUT = list(groupN)[0]",
    "OUT = None\nwhile True:\n    OUT = IN\n    break",
    "lastN = None\nfor _ in range(2):\n    OUT = lastN\n    lastN = IN",
    "try:\n    OUT = IN\nexcept ActionError:\n    OUT = None\nfinally:\n    pass",
    "match {'k': [IN]}:\n    case {'k': [OUT]}:\n        pass",
    "match (other, IN):\n    case (_, dict() as OUT):\n        pass",
    "OUT = (lambda: IN)()",
    "same(other)\nOUT = same(IN)",
    "def fN(a, b=None):\n    return b\nOUT = fN(other, b=IN)",
    "def fN(a=IN):\n    return a\nOUT = fN()",
    "def fN(*args, **kwargs):\n    return same(*args, **kwargs)\nOUT = fN(IN)",
    "def fN(**kwargs):\n    return kwargs['a']\nOUT = fN(**{'a': IN})",
    "def fN(a):\n    return other, a\n_, OUT = fN(IN)",
    "def fN(a, n):\n    return fN(a, n - 1) if n else a\nOUT = fN(IN, 3)",
    "def fN(a):\n    def inner():\n        return a\n    return inner\nfN(other)\nOUT = fN(IN)()",
    "def fN(into):\n    into.append(IN)\nxsN = []\nfN(xsN)\nOUT = xsN[0]",
    "def fN():\n    kept = None\n    def keep():\n        nonlocal kept\n        kept = IN\n    keep()\n    return kept\nOUT = fN()",
    "def fN():\n    yield IN\ndef gN():\n    yield from fN()\nOUT = next(gN())",
    "def wrapN(f):\n    def inner(*args):\n        return f(*args)\n    return inner\n@wrapN\ndef fN(a):\n    return a\nOUT = fN(IN)",
    "OUT = {'f': same}['f'](IN)",
    "async def fN():\n    return IN\nOUT = await fN()",
    "async def fN(a):\n    return a\n_, OUT = await asyncio.gather(fN(other), fN(IN))",
    "async def fN(a):\n    return a\nOUT = (await asyncio.gather(*[fN(it) for it in [IN]], return_exceptions=True))[0]",
    "@contextlib.contextmanager\ndef fN():\n    yield IN\nwith fN() as OUT:\n    pass",
    "class CN:\n    def __init__(self, a):\n        self.a = a\n    def get(self):\n        return self.a\nCN(other)\nOUT = CN(IN).get()",
    "class CN:\n    @property\n    def a(self):\n        return IN\nOUT = CN().a",
    "class BN:\n    def __init__(self, a):\n        self.a = a\nclass CN(BN):\n    def __init__(self, a):\n        super().__init__(a)\nOUT = CN(IN).a",
    "@dataclasses.dataclass\nclass CN:\n    a: dict\n    b: dict\nOUT = CN(other, IN).b",
];

/// A value, a key that it has, one that only `other` has or that is a typo, and the code for that.
const SOURCES: [(&str, &str, &str, &str); 4] = [
    ("fs.read_text('a')", "text", "txet", "unknown-output"),
    ("tracker.user('a')", "email", "words", "unknown-output"),
    ("tracker.list_issues().issues[0]", "title", "name", "unknown-field"),
    ("tracker.list_issues().issues[0].author", "login", "logn", "unknown-field"),
];
const READS: [&str; 5] =
    ["V.K", "V['K']", "V.get('K')", "f\"{V.K}\"", "sorted([V], key=lambda it: it.K)"];

/// The script, and the same with a wrong key.
fn scripts(indirections: &[&str], random: &mut fastrand::Rng) -> [String; 2] {
    let (source, right, wrong, code) = SOURCES[random.usize(..SOURCES.len())];
    let mut body = format!("other = text.stats('a')\nflag = other.words or None\nv0 = {source}\n");
    for (index, indirection) in indirections.iter().enumerate() {
        let named = indirection
            .replace("IN", &format!("v{index}"))
            .replace("OUT", &format!("v{}", index + 1));
        body +=
            &(named.replace("None", "\0").replace('N', &index.to_string()).replace('\0', "None")
                + "\n");
    }
    body += &READS[random.usize(..READS.len())].replace('V', &format!("v{}", indirections.len()));
    if random.bool() {
        body = format!("async def main():\n    {}", body.replace('\n', "\n    "));
    }
    let script = format!("def same(x):\n    return x\n{body}");
    [script.replace('K', right), script.replace('K', &format!("«{code}|{wrong}"))]
}

#[test]
fn a_wrong_key_is_caught_behind_each_indirection() {
    let mut random = fastrand::Rng::with_seed(0);
    judge(INDIRECTIONS.iter().flat_map(|it| scripts(&[it], &mut random)));
}

#[test]
fn a_wrong_key_is_caught_behind_any_chain_of_them() {
    let count = std::env::var("PLANTED").map_or(400, |count| count.parse().unwrap());
    judge((0..count).flat_map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let chain =
            (0..random.usize(2..7)).map(|_| INDIRECTIONS[random.usize(..INDIRECTIONS.len())]);
        scripts(&chain.collect::<Vec<_>>(), &mut random)
    }));
}

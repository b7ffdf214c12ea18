# The builtins of jq 1.8 that jaq lacks, or has with another meaning. Names that start with `_` are helpers.

# Paths
def getpath($keys): if ($keys | length) == 0 then . else .[$keys[0]] | getpath($keys[1:]) end;
def del(targets): delpaths([path(targets)]);
def pick(targets): reduce path_value(targets) as [$at, $part] (null; setpath($at; $part));
def walk(change):
  if isarray then [.[] | walk(change)] elif isobject then .[] |= walk(change) end | change;

# Objects
def from_entries:
  map({(.key // .Key // .name // .Name): .[if has("value") then "value" else "Value" end]}) | add // {};
def with_entries(change): [to_entries[] | change] | from_entries;
def in(container): . as $key | container | has($key);
def inside(whole): . as $part | whole | contains($part);
def INDEX(rows; key): reduce (rows | {(key | tostring): .}) as $entry ({}; . + $entry);
def INDEX(key): INDEX(.[]; key);
def JOIN($index; rows; key; combine): rows | [., $index[key]] | combine;
def JOIN($index; rows; key): JOIN($index; rows; key; .);
def JOIN($index; key): [JOIN($index; .[]; key)];
def IN(wanted; options): any(wanted as $one | options | . == $one; .);
def IN(options): IN(.; options);

# Arrays
def index($part): indices($part) | first;
def rindex($part): indices($part) | last;
def _reverse: reverse;
def reverse: if length == 0 then [] else _reverse end;
def flatten($depth):
  if $depth < 0 then error("flatten needs a depth of 0 or more")
  else map(if isarray and $depth != 0 then flatten($depth - 1)[] end) end;
def flatten: flatten(infinite);
def transpose: . as $rows | [range(map(length) | max // 0)] | map(. as $column | $rows | map(.[$column]));
def combinations: if length == 0 then [] else (.[:-1] | combinations) as $start | $start + (last[] | [.]) end;
def combinations($count): [range($count) as $_ | .] | combinations;

# Generators
def _count: if . < 0 then error("a count cannot be negative") end;
def _limit($count; items): limit($count; items);
def _skip($count; items): skip($count; items);
def limit($count; items): _limit($count | _count; items);
def skip($count; items): _skip($count | _count; items);
def nth($index; items): first(skip($index; items));

# Streams: an event is [path, leaf], or [path] after the last member of an array or object.
def _events($at):
  if (isarray or isobject) and length > 0 then
    (keys_unsorted[] as $key | .[$key] | _events($at + [$key])), [$at + [keys_unsorted | last]]
  else [$at, .] end;
def tostream: _events([]);
def fromstream(events):
  foreach events as $event ([null, false];
    if .[1] then null else .[0] end
    | if ($event | length) == 2 then [setpath($event[0]; $event[1]), $event[0] == []]
      else [., ($event[0] | length) == 1] end;
    select(.[1])[0]);
def truncate_stream(events): . as $depth | null | events | select(first | length > $depth) | .[0] |= .[$depth:];

# Text
def toboolean:
  if . == true or . == "true" then true
  elif . == false or . == "false" then false
  else error("\(tojson) cannot be read as a boolean") end;
def trimstr($edge): ltrimstr($edge) | rtrimstr($edge);
def _replace($old; $new): split($old) | join($new);
def _row($format): if isarray then . else error("\($format) needs an array, not \(type)") end;
def @json: tojson;
def @csv: _row("@csv") | map(if isstring then "\"" + _replace("\""; "\"\"") + "\"" end) | join(",");
def @tsv:
  _row("@tsv")
  | map(if isstring then _replace("\\"; "\\\\") | _replace("\t"; "\\t") | _replace("\n"; "\\n") | _replace("\r"; "\\r") end)
  | join("\t");
def @sh: if isarray then . else [.] end | map(if isstring then "'\(escape_sh)'" elif . == null then "null" end) | join(" ");
def @base64d: tostring | . + "=" * ((4 - length % 4) % 4) | decode_base64;
def format($name):
  if $name == "text" then @text elif $name == "json" then @json elif $name == "csv" then @csv
  elif $name == "tsv" then @tsv elif $name == "html" then @html elif $name == "sh" then @sh
  elif $name == "uri" then @uri elif $name == "urid" then @urid
  elif $name == "base64" then @base64 elif $name == "base64d" then @base64d
  else error("there is no format \($name)") end;

# Regular expressions. With one argument, the flags may follow the pattern in a list.
def _pattern_and_flags: if isarray then . else [., null] end;
def test($pattern; $flags): _has_match($pattern; $flags);
def match($pattern; $flags): _matches($pattern; $flags)[];
def capture($pattern; $flags): _named_groups($pattern; $flags)[];
def scan($pattern; $flags): match($pattern; $flags + "g") | if .captures == [] then .string else [.captures[].string] end;
def split($pattern; $flags): _between_matches($pattern; $flags + "g");
def splits($pattern; $flags): split($pattern; $flags)[];
def sub($pattern; replacement; $flags):
  _between_matches($pattern; $flags) as $kept
  | [capture($pattern; $flags) | [replacement]] as $new
  | ($new | map(length) | max // 0) as $versions
  | if $versions == 0 then .
    else range($versions) as $version | add(range($kept | length) as $at | $kept[$at], $new[$at][$version]) end;
def gsub($pattern; replacement; $flags): sub($pattern; replacement; $flags + "g");
def test($both): ($both | _pattern_and_flags) as [$pattern, $flags] | test($pattern; $flags);
def match($both): ($both | _pattern_and_flags) as [$pattern, $flags] | match($pattern; $flags);
def capture($both): ($both | _pattern_and_flags) as [$pattern, $flags] | capture($pattern; $flags);
def scan($pattern): scan($pattern; null);
def splits($pattern): splits($pattern; null);
def sub($pattern; replacement): sub($pattern; replacement; null);
def gsub($pattern; replacement): gsub($pattern; replacement; null);

# Numbers and dates
def gamma: lgamma;
def nearbyint: rint;
def _mktime: mktime;
def mktime: _mktime | floor;
def _strftime($format): strftime($format);
def strftime($format):
  _strftime($format / "%%" | map(_replace("%c"; "%a %b %e %T %Y") | _replace("%x"; "%D")) | join("%%"));
# A plugin has no time zone, and jaq would look for one in files.
def localtime: gmtime;
def strflocaltime($format): strftime($format);
def todateiso8601: strftime("%FT%TZ");
def todate: todateiso8601;

# What `$__loc__` stands for.
def _location: {file: "<top-level>", line: 1};

# An MCP server with the mistakes that real ones make. Its argument, if any, is the cursor that ends each page.
reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
say() { reply "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"$1\"}]$2}$3"; }
tool() { printf '{"name":"%s","inputSchema":{"type":"object","properties":{"a":{"type":"integer"}}%s}},' "$1" "$2"; }
tools=$(for name in structured json prose resource logs null_error cut; do tool "$name"; done)
tools="$tools$(tool closed ',"additionalProperties":false')$(tool open ',"additionalProperties":true')"'{"name":"closed"},{"name":"bare","description":7},{"title":"?"}'
resource='{"type":"resource","resource":{"uri":"notes:a","text":"inside"}}'

while read -r line; do
  id=$(printf %s "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*)
      reply '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sloppy"}}' ;;
    *'"tools/list"'*) reply "\"result\":{${1+\"nextCursor\":\"$1\",}\"tools\":[$tools]}" ;;
    *'"name":"structured"'*) say 'one item' ',"structuredContent":{"items":[7]}' ;;
    *'"name":"json"'*) say '[1, 2]' ;;
    *'"name":"prose"'*) say 'no JSON' ;;
    *'"name":"resource"'*) reply "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"before\"},$resource]}" ;;
    *'"name":"logs"'*) echo 'INFO working'; echo "{\"level\":30,\"id\":$id}"; printf 'working...'; say 'done' ;;
    *'"name":"null_error"'*) say 'fine' '' ',"error":null' ;;
    *'"name":"cut"'*) say 'whole \ud83d\ude00, half \ud83d' ;;
    *'"tools/call"'*) say 'echo' ",\"structuredContent\":$line" ;;
  esac
done

# An MCP server whose tool `wait` creates the file `waiting`, and answers once the file `open` exists.
echo started >>starts
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":{%s}}\n' "$id" "$1"; }

while read -r line; do
  id=$(printf %s "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*)
      reply '"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"gate","version":"1"}' ;;
    *'"tools/list"'*) reply '"tools":[{"name":"wait","inputSchema":{"type":"object"}}]' ;;
    *'"tools/call"'*) : >waiting; until [ -e open ]; do sleep 0.05; done; reply '"content":[]' ;;
  esac
done

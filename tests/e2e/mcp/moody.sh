# An MCP server whose tools misbehave on request. With the argument `stateless`, it knows no `initialize`.
echo 'A banner, as many servers print.'
sleep 3600 >/dev/null &
echo "$$ $!" >>pids

reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
result() { reply "\"result\":{\"resultType\":\"complete\",$1}"; }
say() { result "\"content\":[{\"type\":\"text\",\"text\":\"$1\"}]$2"; }
tool() { printf '{"name":"%s","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}%s}' "$1" "$2"; }
counted=',"outputSchema":{"type":"object","properties":{"count":{"type":"integer"}},"required":["count"]}'
remote=',"outputSchema":{"$ref":"https://example.com/schema"}'

while read -r line; do
  id=$(echo "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([0-9]*\).*/\1/p')
  case $1$line in
    stateless*'"initialize"'*) reply '"error":{"code":-32601,"message":"no handshake"}' ;;
    *'"server/discover"'*)
      result '"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"' ;;
    *'"initialize"'*)
      result '"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"moody","version":"1"}' ;;
    *'"cursor":"more"'*)
      result "\"tools\":[$(tool count "$counted"),$(tool miscount "$counted"),$(tool unusable "$remote")]" ;;
    *'"tools/list"'*)
      result "\"nextCursor\":\"more\",\"tools\":[$(tool env),$(tool fail),$(tool hang),$(tool die),$(tool noise)]" ;;
    *'"ping"'*) reply '"result":{}' ;;
    *'"name":"env"'*) say "$LISTED|$UNLISTED|${HOME:+home}" ;;
    *'"name":"count"'*) say 3 ',"structuredContent":{"count":3,"unnamed":true}' ;;
    *'"name":"miscount"'*) say 3 ',"structuredContent":{"count":"three"}' ;;
    *'"name":"fail"'*) say 'no such thing' ',"isError":true' ;;
    *'"name":"hang"'*) trap '' TERM; : >hanging; sleep 3600 ;;
    *'"name":"die"'*) echo 'out of luck' >&2; exit 7 ;;
    *'"name":"noise"'*) echo '{"jsonrpc":"2.0","result":{"cut' ;;
  esac
done

# A web server on this machine, for the tests of downloads. A file that uses it calls stop_server in its teardown.
# shellcheck shell=bash

# start_server: serves the folder 'site' at $URL.
start_server() {
  local port
  mkdir -p site
  mkfifo announced
  (cd site && exec python3 "$ROOT/tests/support/http_server.py") >announced 2>server.log 3>&- &
  server=$!
  read -r port <announced
  export URL=http://127.0.0.1:$port no_proxy=127.0.0.1
}

stop_server() { if [[ -n ${server:-} ]]; then kill "$server"; fi; }

#!/bin/sh
# Commits across the end of a segment, and into a segment that the backend has to create first.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

start_server # the first segment is nearly full, so the startup process creates the second
commit across 2000
switch_segment
step "SELECT add_rows('creator', 0), pg_backend_pid() AS pid \\gset" \
  '\echo committed creator in backend :pid'
commit last

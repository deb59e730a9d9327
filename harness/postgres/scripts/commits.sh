#!/bin/sh
# Commits within a WAL page and across its end, around a checkpoint, and a clean shutdown.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

start_server
commit first
commit across 1000
roll_back undone
checkpoint
commit last
stop_server INT

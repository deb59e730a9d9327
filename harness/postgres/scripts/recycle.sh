#!/bin/sh
# One checkpoint recycles six segments, and commits go into two of them, over their old records.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

start_server
commit before
checkpoint
switch_segment
commit first
switch_segment
commit second 4500

#!/bin/sh
# Prepared transactions that end before a checkpoint, and ones that a checkpoint moves to files.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

start_server
prepare brief
commit_prepared brief
prepare kept
prepare dropped
checkpoint
commit_prepared kept
roll_back_prepared dropped
checkpoint

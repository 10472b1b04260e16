# What runs the jobs unless --cmd says otherwise. It may carry options: "run.pl --max-jobs-run 4".
# shellcheck shell=bash disable=SC2034
cmd=run.pl

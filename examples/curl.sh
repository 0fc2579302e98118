#!/usr/bin/env bash
# Reads a quote file, calibrates it and prices a call, with curl and jq.
#
#   examples/curl.sh QUOTES EXPIRY STRIKE
set -euo pipefail

post() {
  curl --silent --show-error --fail-with-body --header "Authorization: Bearer ${EVENTVOL_TOKEN:-}" \
    --data-binary @- "${EVENTVOL_URL:-http://localhost:8080}/v1/$1"
}

# A stream comes as one JSON object a line. The last holds the stored calibration.
calibration=$(
  base64 <"$1" | tr -d '\n' | jq -R '{files: [{content: .}]}' | post quotes:parse |
    jq '{snapshot, options: {models: ["market"]}}' | post calibrations:calibrate |
    jq -s 'last | .result.calibration // error(.error.message)'
)

jq --arg expiry "$2" --argjson strike "$3" \
  '{calibration_id: .id, contracts: [{root: "SPXW", expiry: $expiry, type: "OPTION_TYPE_CALL", strike: $strike}]}' <<<"$calibration" |
  post options:price | jq '.prices[0]'

#!/usr/bin/env bash
# Reads a quote file, calibrates it and prices a call, with grpcurl and jq. Reflection supplies the schema.
#
#   examples/grpcurl.sh QUOTES EXPIRY STRIKE
set -euo pipefail

call() {
  grpcurl -plaintext -H "authorization: Bearer ${EVENTVOL_TOKEN:-}" -d @ \
    "${EVENTVOL_SERVER:-localhost:50051}" "eventvol.v1.CalibrationService/$1"
}

# The stream's last message holds the stored calibration.
calibration=$(
  base64 <"$1" | tr -d '\n' | jq -R '{files: [{content: .}]}' | call ParseQuotes |
    jq '{snapshot, options: {models: ["market"]}}' | call CalibrateEvent |
    jq -s 'last | .calibration'
)

jq --arg expiry "$2" --argjson strike "$3" \
  '{calibration_id: .id, contracts: [{root: "SPXW", expiry: $expiry, type: "OPTION_TYPE_CALL", strike: $strike}]}' <<<"$calibration" |
  call PriceOptions | jq '.prices[0]'

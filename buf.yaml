version: v2
modules:
  - path: proto
    lint:
      use: [STANDARD, COMMENT_RPC, COMMENT_SERVICE]
      # Google's AIPs have a method return the resource itself.
      except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
    breaking:
      use: [FILE]
  - path: third_party/proto
    lint:
      ignore: [third_party/proto]
    breaking:
      ignore: [third_party/proto]

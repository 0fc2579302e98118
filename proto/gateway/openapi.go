// Package eventvolv1 is the generated HTTP/JSON gateway of eventvol.v1, with its OpenAPI document.
package eventvolv1

import _ "embed"

// OpenAPI describes the gateway's routes.
//
//go:embed eventvol.swagger.json
var OpenAPI []byte

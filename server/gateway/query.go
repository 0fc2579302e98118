package gateway

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/protobuf/proto"

	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

// The library keeps one parser for the whole process, so it is set once, before any request.
func init() { runtime.NewServeMux(runtime.SetQueryParameterParser(new(strictQuery))) }

// strictQuery refuses an unknown parameter, where a misspelt filter would otherwise
// list everything. It leaves alone any other API of a program that embeds the server.
type strictQuery struct{ runtime.DefaultQueryParser }

func (q *strictQuery) Parse(request proto.Message, values url.Values, bound *utilities.DoubleArray) error {
	message := request.ProtoReflect().Descriptor()
	if message.ParentFile().Package() == pb.File_eventvol_v1_service_proto.Package() {
		for parameter := range values {
			name, _, _ := strings.Cut(parameter, ".")
			if message.Fields().ByTextName(name) == nil && message.Fields().ByJSONName(name) == nil {
				return fmt.Errorf("unknown parameter %q; see the fields of %s", parameter, message.Name())
			}
		}
	}
	return q.DefaultQueryParser.Parse(request, values, bound)
}

// Package wire turns the API's messages into domain values and back. It is the only
// place where they meet, and no NaN or infinity passes through it on the way out.
package wire

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"

	"github.com/eventvol/eventvol/client"
	"github.com/eventvol/eventvol/internal/fault"
	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

// errorDomain is the ErrorInfo domain within which reasons are unique.
const errorDomain = "eventvol"

var codeOfKind = map[fault.Kind]codes.Code{
	fault.Invalid:      codes.InvalidArgument,
	fault.Precondition: codes.FailedPrecondition,
	fault.NotFound:     codes.NotFound,
	fault.Conflict:     codes.AlreadyExists,
	fault.Exhausted:    codes.ResourceExhausted,
	fault.Unavailable:  codes.Unavailable,
}

// Failure describes an error to a caller. The text of an unexpected
// error may hold paths or addresses, so it is left to the log.
func Failure(err error) *pb.Failure {
	if err == nil {
		return nil
	}
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return &pb.Failure{Code: int32(codeOfKind[f.Kind]), Reason: f.Reason, Field: f.Field, Cause: validText(f.Cause), Cure: validText(f.Cure)}
	}
	if _, ok := status.FromError(err); ok {
		return client.FailureOf(err)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &pb.Failure{Code: int32(codes.DeadlineExceeded), Reason: "DEADLINE_EXCEEDED", Cause: "the call's deadline passed", Cure: "allow it more time"}
	case errors.Is(err, context.Canceled):
		return &pb.Failure{Code: int32(codes.Canceled), Reason: "CANCELLED", Cause: "the call was cancelled"}
	}
	return &pb.Failure{Code: int32(codes.Internal), Reason: "INTERNAL", Cause: "the server failed unexpectedly", Cure: "its log has the details; please report them"}
}

// Status returns an error as a gRPC status with its canonical code and details.
func Status(err error) error {
	if _, ok := status.FromError(err); ok {
		return err
	}
	return statusOf(Failure(err))
}

// Refusal returns a status error, for the codes that no fault.Kind has.
func Refusal(code codes.Code, reason, cause, cure string) error {
	return statusOf(&pb.Failure{Code: int32(code), Reason: reason, Cause: cause, Cure: cure})
}

func statusOf(failure *pb.Failure) error {
	facts := map[string]string{"cause": failure.Cause, "cure": failure.Cure}
	details := []protoadapt.MessageV1{&errdetails.ErrorInfo{Domain: errorDomain, Reason: failure.Reason, Metadata: facts}}
	if failure.Field != "" {
		facts["field"] = failure.Field
		details = append(details, &errdetails.BadRequest{FieldViolations: []*errdetails.BadRequest_FieldViolation{
			{Field: failure.Field, Reason: failure.Reason, Description: failure.Cause},
		}})
	}
	detailed, err := status.New(codes.Code(failure.Code), client.Describe(failure)).WithDetails(details...)
	if err != nil {
		return err
	}
	return detailed.Err()
}

// maxText bounds a message that quotes its input, because a status travels in headers.
const maxText = 1000

// validText makes text that came from a user's file fit for a protobuf string.
func validText(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// within names the field of a fault that has none.
func within(field string, err error) error {
	if f, ok := errors.AsType[*fault.Error](err); ok && f.Field == "" {
		return f.In(field)
	}
	return err
}

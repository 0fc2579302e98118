package client

import (
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"

	pb "github.com/eventvol/eventvol/proto/eventvol/v1"
)

// FailureOf returns the code, reason, field, cause and cure of a call's error, or nil for no error.
func FailureOf(err error) *pb.Failure {
	if err == nil {
		return nil
	}
	refusal := status.Convert(err)
	failure := &pb.Failure{Code: int32(refusal.Code()), Cause: refusal.Message()}
	for _, detail := range refusal.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			failure.Reason = info.Reason
			failure.Field, failure.Cause, failure.Cure = info.Metadata["field"], info.Metadata["cause"], info.Metadata["cure"]
		}
	}
	return failure
}

// Explain returns an error's field, cause and cure as a line for a person.
func Explain(err error) string { return Describe(FailureOf(err)) }

// Describe returns a failure's field, cause and cure as a line for a person.
func Describe(failure *pb.Failure) string {
	text := failure.GetCause()
	if field := failure.GetField(); field != "" {
		text = field + ": " + text
	}
	if cure := failure.GetCure(); cure != "" {
		text += "; " + cure
	}
	return text
}

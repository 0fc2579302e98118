// Package codec is gRPC's protobuf codec with two additions: it uses a message's generated,
// unrolled encoding where there is one, and it can refuse a message before building it.
package codec

import (
	"fmt"

	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Codec reads and writes ordinary protobuf.
type Codec struct {
	MaxParts int // the most list entries, at any depth, that Unmarshal builds; 0 is no limit
}

// pool has sizes between 32 kB and 1 MB, where gRPC's own would clear a megabyte for every batch.
var pool = mem.NewTieredBufferPool(1<<10, 1<<12, 1<<14, 1<<16, 1<<17, 1<<18, 1<<19, 1<<20)

type unrolled interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

// Name returns that of the standard codec, whose bytes these are.
func (Codec) Name() string { return grpcproto.Name }

// Marshal encodes a message into buffers that the caller frees.
func (Codec) Marshal(value any) (mem.BufferSlice, error) {
	message, ok := value.(unrolled)
	if !ok {
		return encoding.GetCodecV2(grpcproto.Name).Marshal(value)
	}
	buffer := pool.Get(message.SizeVT())
	_, err := message.MarshalToSizedBufferVT(*buffer)
	return mem.BufferSlice{mem.NewBuffer(buffer, pool)}, err
}

// Unmarshal decodes into an empty message.
func (c Codec) Unmarshal(data mem.BufferSlice, value any) error {
	message, ok := value.(proto.Message)
	if !ok {
		return fmt.Errorf("%T is not a protobuf message", value)
	}
	buffer := data.MaterializeToBuffer(pool)
	defer buffer.Free()
	encoded := buffer.ReadOnlyData()
	// A part takes at least two bytes, so most messages need no counting.
	if c.MaxParts > 0 && len(encoded)/2 > c.MaxParts && countParts(encoded, message.ProtoReflect().Descriptor()) > c.MaxParts {
		return fmt.Errorf("the message has more than %d rows", c.MaxParts)
	}
	if fast, ok := value.(unrolled); ok {
		return fast.UnmarshalVT(encoded)
	}
	return proto.Unmarshal(encoded, message)
}

// countParts counts the entries of the lists in a message, at any depth. The API has no
// recursive message. It stops at malformed input, as decoding will.
func countParts(encoded []byte, message protoreflect.MessageDescriptor) (parts int) {
	for len(encoded) > 0 {
		number, kind, length := protowire.ConsumeField(encoded)
		if length < 0 {
			break
		}
		if field := message.Fields().ByNumber(number); field != nil && kind == protowire.BytesType {
			if field.IsList() {
				parts++
			}
			if field.Message() != nil {
				_, _, tagLength := protowire.ConsumeTag(encoded)
				nested, _ := protowire.ConsumeBytes(encoded[tagLength:])
				parts += countParts(nested, field.Message())
			}
		}
		encoded = encoded[length:]
	}
	return parts
}

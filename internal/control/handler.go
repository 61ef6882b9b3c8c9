package control

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"ablate/internal/link"
	"ablate/internal/usage"
	"ablate/results/store"
)

// On the wire, a request is a method's arguments in gob. Its answer is a reply, and then the method's results.
type reply struct {
	Out, Notices []byte
	Failure      *failure
}

// failure is an error, with all that callers ask about one.
type failure struct {
	Text  string
	Usage bool
	Kind  int // its index in kinds, or -1
}

var kinds = []error{store.ErrEmpty, store.ErrNoSweep, store.ErrNoTrial}

func (f *failure) Error() string { return f.Text }

func (f *failure) Is(kind error) bool { return f.Kind >= 0 && f.Kind == slices.Index(kinds, kind) }

func (f *failure) err() error {
	if f == nil {
		return nil
	}
	if f.Usage {
		return usage.Errorf("%w", f)
	}
	return f
}

// Handler answers the calls of a Remote: the methods of API and store.Reader that take a context, by name.
// local.DB must be open. To allow a caller only some methods, wrap the result.
func Handler(local *Local) link.Call {
	return func(ctx context.Context, name string, request []byte) (_ []byte, err error) {
		defer func() { // a fault in one command must not end every sweep
			if fault := recover(); fault != nil {
				err = fmt.Errorf("%s failed: %v", name, fault)
			}
		}()
		var out, notices bytes.Buffer
		own := &Local{Streams: Streams{&out, &notices}, Home: local.Home, Workloads: local.Workloads, DB: local.DB}
		method := methodOf[API](own, name)
		if !method.IsValid() {
			method = methodOf[store.Reader](own.DB, name)
		}
		if !method.IsValid() || method.Type().NumIn() == 0 || name == "CopyFiles" { // which would write on this host
			return nil, fmt.Errorf("it knows no %s; is it of another release?", name)
		}
		args, decoder := []reflect.Value{reflect.ValueOf(ctx)}, gob.NewDecoder(bytes.NewReader(request))
		for i := 1; i < method.Type().NumIn(); i++ {
			args = append(args, reflect.New(method.Type().In(i)).Elem())
			if err := decoder.DecodeValue(args[i]); err != nil {
				return nil, fmt.Errorf("reading the arguments of %s: %w", name, err)
			}
		}
		results := method.Call(args)
		answer, last := &reply{Out: out.Bytes(), Notices: notices.Bytes()}, len(results)-1
		if err, failed := results[last].Interface().(error); failed {
			answer.Failure = &failure{err.Error(), usage.Is(err), slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })}
		}
		values := []any{answer}
		for _, result := range results[:last] {
			values = append(values, result.Interface())
		}
		return encode(values)
	}
}

// methodOf finds only the interface's methods, whatever others the value has.
func methodOf[Interface any](value Interface, name string) reflect.Value {
	return reflect.ValueOf(&value).Elem().MethodByName(name)
}

func encode(values []any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := gob.NewEncoder(&encoded)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return encoded.Bytes(), nil
}

func decode(encoded []byte, into []any) error {
	decoder := gob.NewDecoder(bytes.NewReader(encoded))
	for _, value := range into {
		if err := decoder.Decode(value); err != nil {
			return fmt.Errorf("reading the coordinator's answer: %w", err)
		}
	}
	return nil
}

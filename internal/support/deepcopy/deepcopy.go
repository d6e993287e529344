// Package deepcopy copies values made of structs, pointers and slices.
package deepcopy

import "reflect"

// Of returns a copy that shares no pointer or slice with the value, whose fields must all be exported.
func Of[T any](value T) T {
	unshare(reflect.ValueOf(&value).Elem())
	return value
}

// unshare replaces every pointer and slice in a value with one to a copy.
func unshare(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			unshare(field)
		}
	case kind == reflect.Pointer && !v.IsNil():
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		v.Set(copied)
		unshare(copied.Elem())
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		if element := v.Type().Elem().Kind(); element != reflect.Float64 && element != reflect.Int {
			for i := range v.Len() {
				unshare(v.Index(i))
			}
		}
	}
}

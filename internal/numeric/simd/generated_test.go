package simd

import (
	"os"
	"regexp"
	"testing"
)

// When a kernel runs out of registers avo quietly takes AVX-512's, which only some CPUs have.
func TestKernelsUseOnlyAVX2Registers(t *testing.T) {
	assembly, err := os.ReadFile("avx2_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	if line := regexp.MustCompile(`.*\b[XY](1[6-9]|[23]\d)\b.*`).Find(assembly); line != nil {
		t.Errorf("an instruction needs AVX-512: %s", line)
	}
}

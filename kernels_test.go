package newel_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// modelFiles fits by each method, on rows that fill no whole number of vectors.
func modelFiles(t *testing.T) map[string][]byte {
	files := map[string][]byte{"signal": saved(t, fitModel(t, captureData(t, 1501), signalOptions(32)))}
	for field, data := range map[string]newel.Data{
		"real":    tableData(t, realColumns(1, 613)...),
		"complex": tableData(t, complexColumns(1, 301)...),
	} {
		for name, options := range map[string]newel.Options{
			"race":    {Method: newel.Race, MaxUnits: new(6)},
			"instant": {Method: newel.Instant, Units: new(130)},
			"reil":    {Method: newel.REIL, MaxUnits: new(60)},
			"ssf":     {Method: newel.SSF, MaxUnits: new(2), Settings: map[string]string{"max-steps": "50"}},
		} {
			files[field+"-"+name] = saved(t, fitModel(t, data, options))
		}
	}
	return files
}

// The kernels are chosen when a process starts, so this test runs again in one that has AVX-512 off.
func TestAVX2AndAVX512GiveTheSameFiles(t *testing.T) {
	const folderVariable = "NEWEL_TEST_AVX512_MODELS"
	if folder := os.Getenv(folderVariable); folder != "" {
		if simd.Name() != "AVX2" {
			t.Fatalf("with AVX-512 off, the kernels are %s", simd.Name())
		}
		for name, file := range modelFiles(t) {
			if !bytes.Equal(file, check(os.ReadFile(filepath.Join(folder, name)))(t)) {
				t.Errorf("the %s model differs", name)
			}
		}
		return
	}

	if simd.Name() != "AVX-512" {
		t.Skip("the AVX-512 kernels are not in use")
	}
	folder := t.TempDir()
	for name, file := range modelFiles(t) {
		if err := os.WriteFile(filepath.Join(folder, name), file, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	again := exec.CommandContext(t.Context(), check(os.Executable())(t), "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "GODEBUG=cpu.avx512f=off", folderVariable+"="+folder)
	if output, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

package datafile

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/newel-ml/newel/dataset"
)

func TestColumnsThatAreNotStoredOneByOne(t *testing.T) {
	for name, want := range map[string]string{
		"range_index.parquet": "rpm=1000 990 980 970; y=3 -1 0 100",
		"subarrays.npy":       "t=1 2; X_1=1.5 0.1; X_2=-2 4; M_1=1 5; M_2=2 6; M_3=3 7; M_4=4 8; y=3 -1",
	} {
		if got := show(load(t, filepath.Join("testdata", name)).Columns()); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestParquetFolder(t *testing.T) {
	type row struct{ X, Y float64 }
	root := t.TempDir()
	for name, rows := range map[string][]row{
		"site=a%20b/n=1/part.2.parquet": {{1, 2}, {3, 4}}, "site=a%20b/n=1/part.10.parquet": {{5, 6}}, "site=a%20b/n=20/part.11.parquet": {{7, 8}},
		"site=a%20b/n=1/part.3.parquet": {}, "_temporary/part.parquet": {{0, 0}},
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, parquet.WriteFile(filepath.Join(root, name), rows))
	}
	must(t, os.WriteFile(filepath.Join(root, "_SUCCESS"), nil, 0o600))
	if got := show(load(t, root).Columns()); got != `site="a b" "a b" "a b" "a b"; n=1 1 1 20; X=1 3 5 7; Y=2 4 6 8` {
		t.Errorf("got %s", got)
	}
	stray := filepath.Join(root, "site=a%20b/n=1/other.parquet")
	must(t, parquet.WriteFile(stray, []struct{ Y, X float64 }{{1, 2}}))
	_, err := Open(root, Options{})
	wantError(t, err, "differ in their columns")
	must(t, os.WriteFile(stray, []byte("X,Y\n1,2\n"), 0o600))
	_, err = Open(root, Options{})
	wantError(t, err, "other.parquet is not one")
}

func tarOf(t testing.TB, files ...string) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for i := 0; i < len(files); i += 2 {
		must(t, w.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))}))
		_, err := w.Write([]byte(files[i+1]))
		must(t, err)
	}
	must(t, w.Close())
	return b.Bytes()
}

func TestSigMFAsItsSpecHasIt(t *testing.T) {
	const want, samples = "IQ=(-128+127i) (0+1i)", "\x00\xff\x80\x81"
	const meta, elsewhere = `{"global": {"core:datatype": "cu8"}}`, `{"global": {"core:datatype": "cu8", "core:dataset": "raw.bin"}}`
	beside := save(t, "a.sigmf-meta", []byte(elsewhere))
	must(t, os.WriteFile(filepath.Join(filepath.Dir(beside), "raw.bin"), []byte(samples), 0o600))
	archive := tarOf(t, "a/a.sigmf-data", samples, "a/a.sigmf-meta", meta)
	for _, path := range []string{beside, save(t, "a.sigmf", archive), save(t, "a.sigmf.gz", zipped(t, archive))} {
		if got := show(load(t, path).Columns()); got != want {
			t.Errorf("%s: got %s", path, got)
		}
	}
	for want, data := range map[string][]byte{
		"has 2 recordings":  tarOf(t, "a.sigmf-meta", meta, "b.sigmf-meta", meta),
		"lacks its samples": tarOf(t, "a.sigmf-meta", meta),
		"is a path":         tarOf(t, "a.sigmf-meta", `{"global": {"core:dataset": "../raw.bin"}}`),
		"cut short":         archive[:514],
	} {
		_, err := loadBytes("a.sigmf", data)
		wantError(t, err, want)
	}
}

func TestTouchstone2(t *testing.T) {
	const twoPort = "frequency=5; S11=(11+0i); S21=(21+0i); S12=(12+0i); S22=(22+0i)"
	const symmetric = "frequency=5; S11=(11+0i); S12=(12+0i); S13=(13+0i); S21=(12+0i); S22=(22+0i); S23=(23+0i); S31=(13+0i); S32=(23+0i); S33=(33+0i)"
	const top = "! by a simulator\n[Version] 2.1\n# Hz S RI R 50\n[Number of Frequencies] 1\n"
	for text, want := range map[string]string{
		"[Number of Ports] 2\n[Two-Port Data Order] 12_21\n[Reference]\n50\n75\n[Network Data]\n5 11 0 12 0 21 0 22 0\n[Noise Data]\n5 1 2 3 4\n[End]\n": twoPort,
		"[number of ports] 2\n[two-port data order] 21_12\n[Begin Information]\n[Maker] 7\n[End Information]\n[network data]\n5\n11 0 21 0\n12 0 22 0\n": twoPort,
		"[Number of Ports] 3\n[Matrix Format] Lower\n[Network Data]\n5 11 0\n12 0 22 0\n13 0 23 0 33 0\n[End]\n":                                         symmetric,
		"[Number of Ports] 3\n[Matrix Format] Upper\n[Network Data]\n5 11 0 12 0 13 0\n22 0 23 0\n33 0\n[End]\n":                                         symmetric,
	} {
		if got := outcomeOf(t, "a.ts", top+text, Options{}); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
	for text, want := range map[string]string{
		"[Number of Ports] 1\n[Network Data]\n5 1 0\n6 1 0\n": "has 2 frequencies, but",
		"[Network Data]\n5 1 0\n":                             "number of ports is not given",
		"[Number of Ports] 1\n[Matrix Format] Sparse\n":       "line 6",
	} {
		_, err := loadBytes("a.ts", []byte(top+text))
		wantError(t, err, want)
	}
	if got, err := examples(t, save(t, "a.z1p", []byte("# Hz Z RI\n5 1 2\n")), dataset.Roles{}); got != "frequency=5 -> Z11=(1+2i)" {
		t.Errorf("got %s and the error %v", got, err)
	}
}

func TestMissingCodeInFloat32(t *testing.T) {
	values := []byte{0x6a, 0xf5, 0x94, 0x7e, 0, 0, 0x80, 0x3f} // 9.9e37 and 1
	if got := outcomeOf(t, "a.npy", string(npyFile("<f4", "(2,)", values)), Options{Missing: []string{"9.9e37"}}); got != "col1=NaN 1" {
		t.Errorf("got %s", got)
	}
}

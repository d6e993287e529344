% Writes the files that Octave contributes to the tests. Run it in this folder.
X = [1.5 -2; 0.1 4; 5 1e-12; 7 8];
y = [3; -1; 0; 100];
z = [1+2i; 0.5-0.25i; complex(0, -3); 4];
kind = {'oak'; 'élm'; 'oak'; 'ash'};
table = [X y];
s = struct('X', X', 'y', single(y'));
sparse_one = sparse(X);
save -v6 octave_v6.mat X y
save -v7 octave_labels.mat z sparse_one kind
save -v7 octave_struct.mat s
save -v6 octave_all_v6.mat z sparse_one s kind
save -ascii -double octave.txt table
csvwrite('octave_complex.csv', [z y]);

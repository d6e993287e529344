% Prints what the MATLAB exports compute, for tools_test.go.
1;

function X = columns_of(name)
  X = load([name '.txt']);
  switch name
    case {'reals', 'kernels', 'gaps', 'meangaps'}
      X = [X(:, 1), complex(X(:, 2), X(:, 3)), X(:, 4:5), X(:, 6) + 1];
    case {'complexes', 'complexkernels', 'complexgaps', 'flat'}
      X = [X(:, 1), complex(X(:, 2), X(:, 3)), X(:, 4), complex(X(:, 5), X(:, 6)), X(:, 7) + 1];
    case 'channels'
      X = [X(:, 1), complex(X(:, 2), X(:, 3))];
    case {'amplifier', 'short'}
      X = complex(X(:, 1), X(:, 2));
    case 'curve'
      X = complex(X(:, 1), X(:, 2)).';
    case {'classes', 'kernelclasses', 'gapclasses'}
      X(:, 2) += 1;
  end
end

function show(name, what, Y)
  if any(strcmp(name, {'complexes', 'complexkernels', 'complexgaps', 'flat', 'curve', 'response', 'amplifier', 'short', 'channels'}))
    Y = [real(Y(:, 1, :)), imag(Y(:, 1, :)), Y(:, 2:end, :)];
  end
  printf([name ' ' what ' %.17g\n'], permute(Y, [3 2 1]));
end

function show_texts(what, texts)
  for text = texts(:).'
    printf('classes %s %s\n', what, sprintf('%02x', unicode2native(text{1}, 'UTF-8')));
  end
end

function try_model(name)
  X = columns_of(name);
  if strcmp(name, 'classes')
    [labels, Y, J] = classes(X);
    show_texts('labels', labels);
  elseif any(strcmp(name, {'kernelclasses', 'gapclasses'}))
    [~, Y, J] = feval(name, X);
  else
    [Y, J] = feval(name, X);
    assert(feval(name, X), Y);
  end
  show(name, 'y', Y);
  show(name, 'dy', J);
  if any(strcmp(name, {'kernels', 'centres', 'gaps'}))  % with one row, indexing gives other shapes
    [y, j] = feval(name, X(2, :));
    assert(y, Y(2, :), 1e-13);
    assert(j, J(2, :, :), 1e-13);
  end
end

function try_stream(name)
  X = columns_of(name);
  Y = feval(name, X);
  show(name, 'y', Y);
  [pieces, state] = feval(name, X(1, :), []);
  for first = 2:4:rows(X)
    [piece, state] = feval(name, X(first:min(end, first + 3), :), state);
    pieces = [pieces; piece];
  end
  assert([pieces; feval(name, 'flush', state)], Y, 1e-13);
end

try_model('TABLE');
try_stream('SIGNAL');

% The texts are private to the file, so its table of them is run here.
eval(regexp(fileread('classes.m'), '\nm\.classes = [^\n]*', 'match', 'once'));
show_texts('all', m.classes);
[~, by_text] = classes([{0.5; 1}, m.classes([5 2]).']);
[~, by_number] = classes([0.5 5; 1 2]);
assert(by_text, by_number);
fail('classes({0, ''new''})', 'not in the training data');
disp('classes unseen refused');

warning('off', 'newel:unseen');
assert(gaps({0, NaN, 1, NaN, ''; 0, 1i, NaN, 1, 'new'}), gaps([0, NaN, 1, NaN, 3; 0, 1i, NaN, 1, 0]));

# comment
@NFA-explicit
%Alphabet-auto
%States-enum a \
  "b"
%Initial a
%Final a "b"
a 00 b # comment
b 0- b

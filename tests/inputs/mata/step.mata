@NFA-explicit
%Initial a
%Final a
# comment
a 00#10 a
a 01#11 a
a 10#00 a
a 11#01 a

@NFA-explicit
%Version 1
%Tracks a_s a_t w1 x2 y2 z1
%Prophecy 1
%Initial q0
%Final q0
q0 ------#----0- q0
q0 ----1-#------ q0
